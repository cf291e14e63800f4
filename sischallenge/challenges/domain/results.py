"""Recording results, and switching a phase to new ground truth once all have one."""

from django.db import transaction
from django.db.models import OuterRef, Q, Subquery

from sischallenge.challenges.domain import notify, queue, ranking, schedule, visibility
from sischallenge.challenges.domain.locks import locked, release_locks_if_frozen
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import GroundTruth, Phase, Result, Status, Submission


def next_to_score_against(submission: Submission) -> GroundTruth | None:
    """Never outdated labels, since today's rules would give their results another meaning."""
    phase = submission.phase
    done = set(submission.results.values_list("ground_truth", flat=True))
    truths = [truth for truth in (phase.ground_truth, phase.next_ground_truth) if truth]
    truths = truths[:1] if submission.check_only else [t for t in truths if not t.is_outdated]
    return next((truth for truth in truths if truth.pk not in done), None)


def require_todays_rules(phase: Phase) -> None:
    truth = phase.next_ground_truth or phase.ground_truth
    if truth and truth.is_outdated and schedule.has_ended(phase):
        raise Refusal(
            f"The scores of this phase follow revision {truth.revision} of {truth.protocol}, which "
            "this release no longer has. Re-score the phase before you add to them."
        )


def record(claimed: Submission, result: Result | None) -> None:
    """Does nothing if the lease has passed to another worker."""
    measured = None
    if result and result.status == Status.SCORED:  # which can take long, so no lock is held
        measured = ranking.measure(result, visibility.basis(claimed.phase, result.ground_truth))
    _store(claimed, result, measured)


@transaction.atomic
def _store(claimed: Submission, result: Result | None, measured: ranking.Measured | None) -> None:
    release_locks_if_frozen()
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
    current = submission.results.filter(ground_truth=phase.ground_truth).only("status").first()
    submission.result = current
    submission.status = current.status if current else Status.QUEUED
    if not next_to_score_against(submission):
        submission.priority = None  # with no result in use, it now waits for the switch
    elif current:
        submission.priority = queue.RESCORING
    submission.lease, submission.leased_until, submission.attempts = None, None, 0
    submission.save()
    ranking.update_team(phase, submission.team_id, measured)
    switch_when_rescored(phase)


@transaction.atomic
def retry(failed: Submission) -> bool:
    """It keeps its arrival time, and no limit applies. Returns whether it had failed."""
    phase, submission = locked(failed.phase), locked(failed)
    again = submission.results.filter(status=Status.FAILED, ground_truth=phase.next_ground_truth)
    if submission.status == Status.FAILED:
        require_todays_rules(phase)
        submission.result, submission.lease, submission.leased_until = None, None, None
        submission.results.filter(status=Status.FAILED).delete()
        queue.enqueue(submission)
    elif again.delete()[0]:
        Submission.objects.filter(pk=submission.pk).update(priority=queue.RESCORING)
        queue.wake_on_commit()
    else:
        return False
    return True


def start_rescoring(phase: Phase, truth: GroundTruth) -> None:
    """`phase` must be locked. Its leaderboard stays as it is until all are done."""
    phase.next_ground_truth = truth
    phase.save(update_fields=["next_ground_truth"])
    due = phase.submissions.filter(Q(results__status=Status.SCORED) | Q(status=Status.QUEUED))
    due.filter(priority=None).update(priority=queue.RESCORING)
    switch_when_rescored(phase)
    queue.wake_on_commit()


def switch_when_rescored(phase: Phase) -> None:
    """`phase` must be locked. Submissions that still await a first result follow by themselves."""
    truth = phase.next_ground_truth
    if truth is None or phase.submissions.filter(priority=queue.RESCORING).exists():
        return
    failures = truth.results.filter(status=Status.FAILED, submission__status=Status.SCORED)
    if failures.filter(submission__removed=False).exists():
        return  # our fault must not cost a team its entry: organizers retry it, or remove it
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
    tried = phase.next_ground_truth.results
    waiting = phase.submissions.filter(priority__isnull=False).count()
    return tried.exclude(status=Status.FAILED).count(), tried.count() + waiting
