"""Recording results, and switching a phase to new ground truth once all have one."""

from django.db import transaction
from django.db.models import OuterRef, Subquery

from sischallenge.challenges.domain import notify, queue, ranking
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import GroundTruth, Phase, Result, Status, Submission


def next_to_score_against(submission: Submission) -> GroundTruth | None:
    phase = submission.phase
    done = set(submission.results.values_list("ground_truth", flat=True))
    truths = (phase.ground_truth, None if submission.check_only else phase.next_ground_truth)
    return next((truth for truth in truths if truth and truth.pk not in done), None)


@transaction.atomic
def record(claimed: Submission, result: Result | None) -> None:
    """Does nothing if the lease has passed to another worker."""
    phase = locked(claimed.phase)
    submission = queue.still_leased(claimed).select_for_update(no_key=True).first()
    if submission is None:
        return
    submission.phase = phase
    if result:
        result.save()
        if result.status == Status.FAILED:
            text = f"{submission} could not be scored. Its cause is in the worker's log."
            notify.organizers(phase.challenge, "A submission failed", text)

    # The ground truth may have changed while the worker was scoring.
    current = submission.results.filter(ground_truth=phase.ground_truth).first()
    submission.result = current
    submission.status = current.status if current else Status.QUEUED
    if current:
        submission.priority = queue.RESCORING if next_to_score_against(submission) else None
    submission.lease, submission.leased_until, submission.attempts = None, None, 0
    submission.save()
    ranking.update(submission)
    switch_when_rescored(phase)


@transaction.atomic
def retry(failed: Submission) -> bool:
    """It keeps its arrival time, and no limit applies. Returns whether it had failed."""
    locked(failed.phase)
    submission = locked(failed)
    if submission.status != Status.FAILED:
        return False
    submission.result, submission.lease, submission.leased_until = None, None, None
    submission.results.filter(status=Status.FAILED).delete()
    queue.enqueue(submission)
    return True


def start_rescoring(phase: Phase, truth: GroundTruth) -> None:
    """`phase` must be locked. Its leaderboard stays as it is until all are done."""
    phase.next_ground_truth = truth
    phase.save(update_fields=["next_ground_truth"])
    once_scored = phase.submissions.filter(results__status=Status.SCORED)
    once_scored.filter(priority=None).update(priority=queue.RESCORING)
    switch_when_rescored(phase)
    queue.wake_on_commit()


def switch_when_rescored(phase: Phase) -> None:
    """`phase` must be locked. Submissions that still await a first result follow by themselves."""
    truth = phase.next_ground_truth
    if truth is None or phase.submissions.filter(priority=queue.RESCORING).exists():
        return
    phase.ground_truth, phase.next_ground_truth = truth, None
    phase.save(update_fields=["ground_truth", "next_ground_truth"])
    results = Result.objects.filter(submission=OuterRef("pk"), ground_truth=truth)
    phase.submissions.filter(results__ground_truth=truth).update(
        result=Subquery(results.values("pk")), status=Subquery(results.values("status"))
    )


def rescoring_progress(phase: Phase) -> tuple[int, int] | None:
    """How many are done, and of how many."""
    if phase.next_ground_truth is None:
        return None
    done = phase.next_ground_truth.results.count()
    return done, done + phase.submissions.filter(priority__isnull=False).count()
