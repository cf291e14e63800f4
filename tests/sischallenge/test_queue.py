from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

import evaluator
from sischallenge.challenges.domain.scoring import queue, results, worker
from sischallenge.challenges.models import Result, Submission
from tests.sischallenge.people import leaderboard, score_all
from tests.support import box, dataset, small_submission, small_truth, track


def let_leases_run_out():
    Submission.objects.exclude(lease=None).update(
        leased_until=timezone.now() - timedelta(seconds=9)
    )


def test_a_claimed_row_is_not_handed_out_again_until_its_lease_ends(challenge, alice):
    number = alice.upload().json()["id"]

    frozen = queue.claim()
    assert (frozen.pk, alice.read(number)["status"], queue.claim()) == (number, "running", None)
    let_leases_run_out()
    score_all()
    late = Result(submission=frozen, ground_truth=frozen.phase.ground_truth, status="rejected")
    results.record(frozen, late)

    assert alice.read(number)["status"] == "scored"
    assert Result.objects.count() == 1


def test_a_file_that_keeps_killing_workers_fails_and_costs_no_quota(import_bundle, alice):
    import_bundle(phase={"total_limit": 1})
    number = alice.upload().json()["id"]

    for _ in range(3):
        queue.claim()
        let_leases_run_out()
    score_all()

    assert alice.read(number)["status"] == "failed"
    assert alice.submit()["status"] == "scored"


@pytest.mark.parametrize(
    ("error", "status"),
    [(MemoryError, "failed"), (OSError, "failed"), (OperationalError, "failed"), (None, "scored")],
)
def test_whatever_meets_one_submission_counts_as_an_attempt_and_an_outage_does_not(
    challenge, alice, monkeypatch, settings, error, status
):
    def broken(*_):
        raise error("secret detail")

    number, files = alice.upload().json()["id"], settings.MEDIA_ROOT
    with monkeypatch.context() as patch:
        if error:
            patch.setattr(evaluator, "evaluate", broken)
        else:
            settings.MEDIA_ROOT = files / "unmounted"
        for _ in range(5):
            worker.score_next()
            let_leases_run_out()
    settings.MEDIA_ROOT = files
    score_all()

    assert alice.read(number)["status"] == status
    assert "secret" not in str(alice.read(number))


def test_no_score_is_computed_inside_a_transaction(import_bundle, alice, monkeypatch):
    def watched(*arguments):
        depths.add(len(connection.atomic_blocks))
        return from_tallies(*arguments)

    depths, from_tallies = set(), evaluator.Report.from_tallies
    monkeypatch.setattr(evaluator.Report, "from_tallies", watched)

    for step, private in enumerate([[], ["12"], ["03"]]):
        import_bundle(phase={"private_sequences": private})
        for shift in (1, 0, 2):
            alice.submit(small_submission(shift) + [track(9, [None])] * step)
            leaderboard()

    assert depths == {len(connection.atomic_blocks)}  # that of the test itself


def test_one_teams_burst_does_not_hold_up_another(challenge, alice, bob):
    burst = [alice.upload(small_submission(shift)).json()["id"] for shift in range(3)]
    single = bob.upload().json()["id"]

    assert [queue.claim().pk for _ in range(4)] == [burst[0], single, *burst[1:]]


def lowered_truth():
    """The animals are where `small_submission(shift=2)` has them."""
    return small_truth() | {"annotations": small_submission(shift=2)}


def test_new_labels_take_over_at_once_when_all_are_scored_again(import_bundle, alice, bob, person):
    import_bundle()
    old = alice.submit(small_submission(shift=0))
    bob.submit(small_submission(shift=2))

    import_bundle(truth=lowered_truth())
    worker.score_next()
    late = person("carol").upload(small_submission(shift=1)).json()["id"]
    seen = []
    while worker.score_next():
        seen.append([entry["team"] for entry in leaderboard()["entries"]])

    before, after = ["alice", "carol", "bob"], ["bob", "carol", "alice"]
    assert seen == [before, before, after]
    assert alice.read(old["id"])["scores"]["combined"]["HOTA"] < old["scores"]["combined"]["HOTA"]
    assert Result.objects.filter(submission__in=[old["id"], late]).count() == 4


def test_labels_that_change_during_scoring_are_not_missed(import_bundle, alice, monkeypatch):
    import_bundle()
    evaluate = evaluator.evaluate

    def replace_labels_meanwhile(*arguments):
        import_bundle(truth=lowered_truth())
        return evaluate(*arguments)

    monkeypatch.setattr(evaluator, "evaluate", replace_labels_meanwhile)

    assert alice.submit(small_submission(shift=2))["scores"]["combined"]["HOTA"] == 1


def test_submissions_come_back_after_wrong_labels_are_corrected(import_bundle, alice):
    import_bundle()
    outcome = alice.submit()
    wrong = small_truth() | {"annotations": []}
    wrong["videos"][0]["length"] = 9

    import_bundle(truth=wrong)
    score_all()
    assert alice.read(outcome["id"])["status"] == "rejected"
    assert leaderboard()["entries"] == []
    import_bundle()
    score_all()

    assert alice.read(outcome["id"]) == outcome


def test_a_failed_rescoring_holds_the_switch_until_it_is_retried(
    import_bundle, organizer, alice, settings
):
    number = alice.submit(small_submission(shift=2))["id"]
    before = leaderboard()
    import_bundle(truth=lowered_truth())
    settings.MAX_ATTEMPTS = 0
    score_all()
    settings.MAX_ATTEMPTS = 3
    assert leaderboard() == before

    retry = {"action": "retry", "_selected_action": number}
    organizer.post("/admin/challenges/submission/?flag=failed", retry)
    score_all()

    assert leaderboard()["entries"][0]["scores"]["HOTA"] == 1


def test_a_rescoring_does_not_wait_for_a_deleted_account(import_bundle, alice):
    import_bundle()
    alice.submit()
    import_bundle(protocol="mousesis-2025")

    alice.browser.post("/accounts/data/", {"username": "alice"})

    assert leaderboard()["protocol"] == "mousesis-2025"


def test_a_file_that_fits_only_the_next_labels_costs_quota(import_bundle, alice, bob):
    import_bundle(phase={"total_limit": 1})
    bob.submit()
    other = dataset([], {"50": 1})
    import_bundle(truth=other, phase={"total_limit": 1})

    alice.upload([track("50", [None])])
    worker.score_next()

    assert alice.upload([track("50", [box(1, 1)])]).status_code == 429
