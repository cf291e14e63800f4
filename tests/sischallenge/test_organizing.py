"""Copies, forms that are sent twice, and what the admin tells."""

import io

import pytest
from django.core.management import CommandError, call_command

from sischallenge.challenges.models import Announcement, Challenge, Phase, Submission, Team
from tests.sischallenge.people import ADMIN, DIVISIONS, TEAM_PAGE, at, results_file, score_all
from tests.support import as_zip, small_submission, small_truth

PAST = {
    "opens": "2025-01-01 00:00 UTC",
    "closes": "2025-05-01 00:00 UTC",
    "reveal": "2025-06-01 00:00 UTC",
    "private_sequences": ["12"],
}


@pytest.mark.parametrize("way", ["dashboard", "import page", "command"])
def test_a_copy_is_an_unrevealed_draft_without_past_dates(import_bundle, person, tmp_path, way):
    original, staff = import_bundle(phase=PAST), person("staff", is_staff=True)
    original.organizers.add(staff.user)
    folder = tmp_path / "bundle"

    def copy(name):
        if way == "dashboard":
            return staff.edit(f"{ADMIN}challenge/{original.pk}/copy/", name=name).text
        if way == "command":
            try:
                return call_command("import_challenge", folder, "--as", name, stdout=io.StringIO())
            except CommandError as error:
                return str(error)
        bundle = results_file(as_zip({path.name: path.read_bytes() for path in folder.iterdir()}))
        return staff.edit(f"{ADMIN}challenge/import/", bundle=bundle, name=name).text

    assert "There is a challenge mice already" in copy("mice")
    copy("mice-2")

    phase = Phase.objects.get(challenge__slug="mice-2", challenge__draft=True)
    assert (phase.opens, phase.closes, phase.reveal, phase.revealed) == (None, None, None, False)
    assert phase.private_sequences == ["12"]
    assert original.phases.get().closes


def test_a_copy_leaves_out_a_download_of_labels_that_are_hidden_again(import_bundle, person):
    staff, challenge = person("staff", is_staff=True), import_bundle(phase=PAST)
    challenge.organizers.add(staff.user)
    downloads = [{"title": "Labels", "file": "labels.json"}]
    import_bundle(phase=PAST | {"public_labels": True}, downloads=downloads)

    staff.edit(f"{ADMIN}challenge/{challenge.pk}/copy/", name="next")

    assert [one.downloads.count() for one in Challenge.objects.order_by("pk")] == [1, 0]


def test_only_staff_copy_a_challenge(challenge, organizer):
    page = organizer.browser.post(f"{ADMIN}challenge/{challenge.pk}/copy/", {"name": "new"})

    assert (page.status_code, Challenge.objects.count()) == (403, 1)


def test_the_form_says_what_feedback_gives_away(organizer):
    page = organizer.browser.get(f"{ADMIN}phase/{Phase.objects.get().pk}/change/")

    assert "At every level" in page.text
    assert "Only private sequences give nothing away" in page.text


def test_an_announcement_that_is_sent_twice_is_posted_and_mailed_once(
    challenge, organizer, alice, mailoutbox, django_capture_on_commit_callbacks
):
    alice.submit()
    form = organizer.browser.get(f"{ADMIN}announcement/add/?challenge={challenge.pk}")

    with django_capture_on_commit_callbacks(execute=True):
        first, second = (organizer.send(form, title="News", body="Read it.") for _ in range(2))

    assert (Announcement.objects.count(), len(mailoutbox)) == (1, 1)
    assert first["Location"] == second["Location"]


def test_a_token_is_made_once_and_leaving_twice_is_no_error(challenge, alice):
    form = alice.browser.get("/accounts/tokens/")
    alice.create_team("Mousers")
    fields = {"csrfmiddlewaretoken": str(alice.browser.get(TEAM_PAGE).context["csrf_token"])}

    made = [alice.send(form, name="cluster").status_code for _ in range(2)]
    left = [alice.browser.post(TEAM_PAGE + "leave/", fields).status_code for _ in range(2)]

    assert made + left == [302] * 4
    assert alice.user.tokens.filter(name="cluster").count() == 1


def test_one_page_can_still_send_another_file_or_undo_a_choice(challenge, alice):
    form = alice.browser.get("/challenges/mice/phases/test/submit/")
    for shift in (1, 1, 2):
        alice.send(form, upload=results_file(small_submission(shift)), check_only="on")
    assert Submission.objects.count() == 2

    number = alice.submit()["id"]
    token = str(alice.browser.get(f"/submissions/{number}/").context["csrf_token"])
    for value in ("true", "false", "true"):
        fields = {"csrfmiddlewaretoken": token, "chosen": value}
        alice.browser.post(f"/submissions/{number}/choose/", fields)
    assert alice.read(number)["chosen"]


def test_the_list_and_the_dashboard_tell_of_scores_removals_and_a_stuck_rescoring(
    import_bundle, organizer, alice, bob, settings
):
    challenge = import_bundle(phase={"private_sequences": ["12"]})
    removed = alice.submit(small_truth())["id"]
    bob.submit()
    organizer.post(ADMIN + "submission/", {"action": "remove", "_selected_action": removed})
    organizer.post(f"{ADMIN}phase/{challenge.phases.get().pk}/rescore/")
    dashboard = f"{ADMIN}challenge/{challenge.pk}/dashboard/"

    assert "stuck" not in organizer.browser.get(dashboard).text
    with at("2099-01-01 00:00"):
        organizer.browser.force_login(organizer.user)
        assert "stuck. No worker has scored anything" in organizer.browser.get(dashboard).text
    settings.MAX_ATTEMPTS = 0
    score_all()

    assert "stuck. 1 failed on the new labels" in organizer.browser.get(dashboard).text
    listed = organizer.browser.get(ADMIN + "submission/?removed__exact=1")
    assert listed.context["cl"].result_count == 1
    assert '<td class="field-score">HOTA 100.00<' in listed.text
    assert "Removed, Re-scoring failed" in listed.text
    assert " UTC</td>" in listed.text


@pytest.mark.django_db(transaction=True)
def test_a_mail_that_failed_is_reported(import_bundle, organizer, alice, settings):
    import_bundle(approval=True)
    alice.create_team("Mousers")
    settings.HAS_MAIL_SERVER = False

    fields = {"action": "admit", "_selected_action": Team.objects.get().pk}
    page = organizer.browser.post(ADMIN + "team/", fields, follow=True)

    told = "An e-mail did not reach 1 of 1 people: “Your team is admitted”. This site has no mail"
    assert told in page.text
    assert told in Challenge.objects.get().audit_log.first().action


def test_a_grant_lists_only_this_challenges_teams(import_bundle, organizer, alice, bob):
    import_bundle(slug="rats").organizers.add(organizer.user)
    alice.submit()
    bob.submit(challenge="rats")

    phase = Phase.objects.get(challenge__slug="mice")
    form = organizer.browser.get(f"{ADMIN}grant/add/?phase={phase.pk}").context["adminform"].form

    assert [team.name for team in form.fields["team"].queryset] == ["alice"]


def test_the_report_counts_admitted_teams_and_compares_within_a_division(
    import_bundle, organizer, alice, bob, person
):
    phase = import_bundle(divisions=DIVISIONS).phases.get()
    alice.submit(division="events")
    bob.create_team("Left empty")
    bob.leave()
    person("carol").create_team("Declined")
    Team.objects.filter(name="Declined").update(admission="declined")
    reference = {"name": "Baseline", "upload": results_file(), "division": "both"}
    organizer.post(f"{ADMIN}phase/{phase.pk}/reference/", reference)
    score_all()

    report = organizer.browser.get("/challenges/mice/phases/test/results/").context

    assert (report["figures"]["teams"], report["figures"]["participants"]) == (1, 1)
    assert [bool(section.baseline) for section in report["sections"]] == [True, False]
