"""A release that changes a protocol's rules meets the results of an earlier one."""

import pytest

from sischallenge.challenges.domain.scoring import revisions, worker
from sischallenge.challenges.models import AuditEvent, GroundTruth, Phase, Result
from tests.sischallenge.people import ADMIN, at, leaderboard, ranking, results_file, score_all
from tests.support import small_submission

CLOSES = {"closes": "2025-05-01 00:00 UTC", "public_labels": True}


def upgrade():
    GroundTruth.objects.update(revision=1)
    revisions.catch_up_everywhere()


def test_a_running_phase_is_rescored_once_and_never_mixes_revisions(
    organizer, alice, bob, mailoutbox, django_capture_on_commit_callbacks
):
    alice.submit()
    with django_capture_on_commit_callbacks(execute=True):
        upgrade()
        revisions.catch_up_everywhere()
    number = bob.upload(small_submission(0)).json()["id"]

    worker.score_next()
    assert (leaderboard()["revision"], ranking()) == (1, ["alice"])
    assert "when the phase has been re-scored" in bob.browser.get(f"/submissions/{number}/").text
    score_all()

    assert (leaderboard()["revision"], ranking()) == (2, ["bob", "alice"])
    assert Result.objects.filter(submission=number).get().ground_truth.revision == 2
    [mail] = mailoutbox
    assert mail.to == [organizer.user.email]
    assert AuditEvent.objects.get(actor="(the site)").action in mail.body
    assert "standard from revision 1 to 2" in mail.body


@pytest.fixture
def ended(import_bundle, organizer, alice):
    import_bundle(phase=CLOSES)
    with at("2025-04-01 12:00"):
        alice.submit()
    return Phase.objects.get()


def test_an_ended_phase_keeps_its_scores_and_takes_no_more_until_it_is_rescored(ended, organizer):
    def add_reference():
        fields = {"name": "Baseline", "upload": results_file()}
        response = organizer.post(f"{ADMIN}phase/{ended.pk}/reference/", fields)
        score_all()
        return response

    before = leaderboard()
    upgrade()
    score_all()

    assert leaderboard() == before | {"revision": 1}
    assert "follow revision 1" in organizer.browser.get(ended.get_absolute_url()).text
    diagnosis = f"/submissions/{ended.submissions.get().pk}/diagnosis/"
    assert "This diagnosis uses today" in organizer.browser.get(diagnosis).text
    assert "Re-score the phase before" in add_reference().text
    organizer.post(f"{ADMIN}phase/{ended.pk}/rescore/")
    add_reference()
    assert (leaderboard()["revision"], len(leaderboard()["references"])) == (2, 1)


def test_an_upload_that_an_ended_phase_had_not_scored_waits_for_its_rescoring(
    ended, organizer, bob
):
    with at("2025-04-30 23:59"):
        bob.upload(small_submission(0))
    upgrade()
    score_all()
    assert ranking() == ["alice"]

    organizer.post(f"{ADMIN}phase/{ended.pk}/rescore/")
    score_all()

    assert ranking() == ["bob", "alice"]


def test_a_phase_that_opens_again_catches_up_with_its_first_upload(ended, bob):
    upgrade()
    Phase.objects.update(closes=None)

    assert bob.submit(small_submission(0))["revision"] == 2
    assert ranking() == ["bob", "alice"]
