"""A form that was open while someone else changed its row."""

from sischallenge.challenges.models import Phase, Team
from tests.sischallenge.people import (
    consequences,
    form_of,
    ranking,
)


def test_a_stale_form_of_a_phase_reports_the_conflict_and_loses_nothing(organizer):
    form = form_of(Phase.objects.get())
    stale = organizer.browser.get(form)
    organizer.confirm(organizer.edit(form, private_sequences="12", title="Theirs"))

    question = organizer.send(stale, title="Mine", tags="03: [dark]")

    assert "changed Private sequences to “12”. That is kept." in consequences(question)
    assert "changed Title to “Theirs”. Saving replaces it with “Mine”." in consequences(question)
    organizer.confirm(question)
    phase = Phase.objects.get()
    assert (phase.private_sequences, phase.title, phase.tags) == (["12"], "Mine", {"03": ["dark"]})


def test_a_stale_form_does_not_reinstate_a_team(organizer, alice):
    alice.submit()
    form = form_of(Team.objects.get())
    stale = organizer.browser.get(form)
    question = organizer.edit(form, disqualification="Copied\r\nthe labels.")
    assert consequences(question) == "The ranking of “Test” changes. Leaving: alice."
    organizer.confirm(question)

    organizer.confirm(organizer.send(stale, name="Renamed"))

    assert (Team.objects.get().name, ranking()) == ("Renamed", [])


def test_a_stale_form_of_a_participant_does_not_turn_anonymity_off(challenge, alice):
    number = alice.submit()["id"]
    stale = alice.browser.get(f"/submissions/{number}/edit/")
    alice.change(number, anonymous=True)

    again = alice.send(stale, method="Mine")

    assert "While this form was open" in again.text
    assert alice.send(again).status_code == 302
    assert (alice.read(number)["method"], ranking()) == ("Mine", ["Anonymous"])
