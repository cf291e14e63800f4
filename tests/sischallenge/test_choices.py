import pytest

from sischallenge.challenges.models import Submission, Team
from tests.sischallenge.people import SUBMIT, at, leaderboard, ranking, results_file, score_all
from tests.support import small_submission


def standing():
    return [entry["method"] for entry in leaderboard()["entries"]]


def test_a_team_chooses_withdraws_and_restores(challenge, alice):
    best, middle, worst = (
        alice.submit(small_submission(n), method=f"m{n}")["id"] for n in range(3)
    )
    assert standing() == ["m0"]

    alice.change(middle, chosen=True)
    assert alice.change(worst, chosen=True).json()["on_leaderboard"]
    assert standing() == ["m2"]
    alice.change(worst, withdrawn=True)
    assert standing() == ["m0"]
    alice.browser.post(f"/submissions/{best}/choose/", {"withdrawn": "true"})
    assert standing() == ["m1"]
    alice.browser.post(f"/submissions/{best}/choose/", {"withdrawn": "false"})
    assert standing() == ["m0"]


def test_only_the_team_changes_a_submission_and_only_a_scored_one_stands(
    challenge, alice, bob, organizer
):
    number, rejected = alice.submit()["id"], alice.submit(b"x")["id"]

    assert [who.change(number, withdrawn=True).status_code for who in (bob, organizer)] == [404] * 2
    assert bob.browser.post(f"/submissions/{number}/edit/", {"method": "x"}).status_code == 404
    assert alice.change(rejected, chosen=True).status_code == 403


def test_details_can_be_edited_and_links_must_be_web_addresses(challenge, alice):
    number = alice.submit(method="Old", description="Kept")["id"]

    assert alice.change(number, code_url="javascript:alert(1)").status_code == 422
    alice.change(number, method="New", paper_url="example.org/paper")

    [entry] = leaderboard()["entries"]
    assert (entry["method"], entry["description"], entry["paper_url"]) == (
        "New",
        "Kept",
        "https://example.org/paper",
    )


def test_an_anonymous_entry_is_named_when_the_phase_ends(import_bundle, alice, client):
    import_bundle(phase={"closes": "2099-01-01T00:00:00Z"})
    alice.submit(anonymous=True, method="alice-net", code_url="https://example.org/alice")

    for page in ("", "phases/test/leaderboard/", "phases/test/leaderboard.csv"):
        text = client.get(f"/challenges/mice/{page}").text
        assert ("Anonymous" in text, "alice" in text) == (True, False)
    assert "alice" not in str(leaderboard())
    with at("2099-01-02 00:00"):
        assert standing() == ["alice-net"]


def test_uploading_again_can_make_an_entry_anonymous(challenge, alice):
    alice.submit()
    alice.submit(anonymous=True)

    assert leaderboard()["entries"][0]["team"] == "Anonymous"


def test_a_team_stays_anonymous_until_it_says_otherwise(challenge, alice, bob):
    named = alice.submit(small_submission(2))["id"]
    bob.join(alice)
    opened_before = bob.browser.get(SUBMIT)
    hidden = alice.submit(small_submission(1), anonymous=True)["id"]
    seen = []

    for step in (
        lambda: alice.change(hidden, withdrawn=True),
        lambda: alice.submit(small_submission(0)),
        lambda: bob.send(opened_before, upload=results_file([])),
        lambda: bob.edit(SUBMIT, upload=results_file(b"[ ]")),
        lambda: bob.edit(SUBMIT, upload=results_file(b"[  ]"), anonymous=None),
        lambda: alice.change(named, anonymous=True),
        lambda: alice.submit(small_submission(3), anonymous=False),
    ):
        step()
        score_all()
        seen += ranking()

    assert seen == [*["Anonymous"] * 4, "alice", "Anonymous", "alice"]


def test_the_same_content_again_brings_its_details_and_restores_it_unless_removed(challenge, alice):
    number = alice.submit(method="Old", description="Kept")["id"]
    alice.change(number, withdrawn=True)

    again = alice.submit(method="New", code_url="example.org/code")

    assert (again["id"], again["description"], standing()) == (number, "Kept", ["New"])
    assert again["code_url"] == "https://example.org/code"
    alice.change(number, withdrawn=True)
    Submission.objects.update(removed=True)
    assert (alice.submit()["removed"], standing()) == (True, [])


@pytest.mark.parametrize(
    ("change", "truth"),
    [
        ({"disqualification": "Cheated."}, "The team is disqualified"),
        ({"admission": "declined"}, "have not admitted the team"),
    ],
)
def test_a_barred_team_is_told_so_and_cannot_choose(challenge, alice, change, truth):
    number = alice.submit()["id"]
    Team.objects.update(**change)

    page = alice.browser.get(f"/submissions/{number}/").text

    assert (truth in page, "Choose this one" in page) == (True, False)
    assert truth in alice.change(number, chosen=True).json()["detail"]
    assert "takes no new members" in alice.browser.get("/challenges/mice/team/").text


def test_pages_speak_of_an_ended_phase_as_ended_and_details_stay_editable(import_bundle, alice):
    import_bundle(phase={"total_limit": 5})
    best, other = (alice.submit(small_submission(n), anonymous=True)["id"] for n in (0, 1))
    rejected, check = alice.submit(b"x")["id"], alice.submit(check_only=True)["id"]
    import_bundle(phase={"total_limit": 5, "closes": "2020-01-01 00:00 UTC"})

    addresses = [SUBMIT, *(f"/submissions/{n}/" for n in (best, other, rejected, check))]
    pages = " ".join(alice.browser.get(address).text for address in addresses)

    for untrue in ("until", "3 left", "Upload a corrected", "Submit it for", "Withdraw"):
        assert untrue not in pages
    assert f"Submission {best}</a> is the team's entry" in pages
    alice.edit(f"/submissions/{best}/edit/", method="Final name")
    assert standing() == ["Final name"]


def test_a_final_ranking_changes_only_by_the_organizers_hand(import_bundle, organizer, alice):
    number = alice.submit(method="Winner")["id"]
    import_bundle(phase={"closes": "2020-01-01T00:00:00Z"})

    assert alice.change(number, withdrawn=True).status_code == 403
    alice.browser.post("/accounts/data/", {"username": "alice"})
    assert standing() == ["Winner"]
    organizer.post(
        "/admin/challenges/submission/", {"action": "remove", "_selected_action": number}
    )
    assert standing() == []


@pytest.mark.parametrize("changes", [{"choosen": True}, {"method": "\ud800"}])
def test_malformed_changes_are_refused(challenge, alice, changes):
    assert alice.change(alice.submit()["id"], **changes).status_code in (400, 422)
