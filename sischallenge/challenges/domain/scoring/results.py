"""Recording results, and switching a phase to new ground truth once all have one."""

from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from sischallenge.challenges.domain import notify
from sischallenge.challenges.domain.access import quota, schedule, visibility
from sischallenge.challenges.domain.leaderboards import entries, totals
from sischallenge.challenges.domain.locks import locked, release_locks_if_frozen
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import queue
from sischallenge.challenges.models import GroundTruth, Phase, Result, Status, Submission

NO_ROOM = "This file fits the present labels, but your team's other uploads have used up its limit."
PATIENCE = timedelta(minutes=1)


def next_to_score_against(submission: Submission) -> GroundTruth | None:
    """The labels that it still lacks a result on. Outdated ones cannot give any more."""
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
    if result and result.status == Status.SCORED:  # which can take long, so no lock is held
        truth, ranked_on = result.ground_truth, claimed.phase.ranked_on
        bases = [visibility.basis(claimed.phase, truth)]
        bases += [ranked_on] * (ranked_on.get("ground_truth") == truth.pk)
        choices = (
            sequences for basis in bases for sequences in (basis["choose_by"], basis["show"])
        )
        totals.add(result, truth.protocol, truth.sequence_ids, *choices)
    _store(claimed, result)


@transaction.atomic
def _store(claimed: Submission, result: Result | None) -> None:
    release_locks_if_frozen()
    phase = locked(claimed.phase)
    submission = queue.still_leased(claimed).select_for_update(no_key=True).first()
    if submission is None:
        return
    submission.phase = phase
    if result:
        is_revived = (submission.status, result.status) == (Status.REJECTED, Status.SCORED)
        if is_revived and not quota.has_room_to_revive(submission, result.ground_truth):
            result.status, result.error = Status.REJECTED, NO_ROOM
            result.packed_tallies, result.totals = b"", {}
        result.save()
        if result.status == Status.FAILED:
            text = f"{submission} could not be scored. Its cause is in the worker's log."
            notify.organizers(phase.challenge, "A submission failed", text)

    # The ground truth may have changed while the worker was scoring.
    results = submission.results.only("submission", "status")
    current = results.filter(ground_truth=phase.ground_truth).first()
    submission.result = current
    submission.status = current.status if current else Status.QUEUED
    if not next_to_score_against(submission):
        submission.priority = None  # with no result in use, it now waits for the switch
    elif current:
        submission.priority = queue.RESCORING
    submission.lease, submission.leased_until, submission.attempts = None, None, 0
    submission.save()
    entries.update_team(phase, submission.team_id)
    switch_when_rescored(phase)


@transaction.atomic
def retry(failed: Submission) -> None:
    """Queues a failed submission again. It keeps its arrival time, and no limit applies."""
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


def start_rescoring(phase: Phase, truth: GroundTruth) -> None:
    """Queues everything for new labels. `phase` must be locked."""
    phase.next_ground_truth = truth
    phase.save(update_fields=["next_ground_truth"])
    due = (
        Q(results__status=Status.SCORED)
        | Q(status=Status.QUEUED)
        | Q(pk__in=rejected_that_may_fit(truth))
    )
    phase.submissions.filter(due, priority=None).update(priority=queue.RESCORING)
    switch_when_rescored(phase)
    queue.wake_on_commit()


def rejected_that_may_fit(truth: GroundTruth) -> list[int]:
    """Uploads that labels of another shape rejected. Of equal files, only a team's first."""
    others = truth.phase.ground_truths.exclude(pk=truth.pk)
    unlike = [other.pk for other in others if other.manifest != truth.manifest]
    uploads = truth.phase.submissions.filter(check_only=False)
    firsts = uploads.order_by().values("team", "division", "digest").annotate(first=Min("pk"))
    rejected = uploads.filter(results__ground_truth__in=unlike, status=Status.REJECTED)
    return list(rejected.filter(pk__in=firsts.values("first")).values_list("pk", flat=True))


def switch_when_rescored(phase: Phase) -> None:
    """Puts the next labels in use, once nothing waits for them. `phase` must be locked."""
    truth = phase.next_ground_truth
    if truth is None or phase.submissions.filter(priority=queue.RESCORING).exists():
        return
    if _failures(truth).exists():
        return  # our fault must not cost a team its entry: organizers retry it, or remove it
    phase.ground_truth, phase.next_ground_truth = truth, None
    phase.save(update_fields=["ground_truth", "next_ground_truth"])
    results = Result.objects.filter(submission=OuterRef("pk"), ground_truth=truth)
    phase.submissions.filter(results__ground_truth=truth).update(
        result=Subquery(results.values("pk")), status=Subquery(results.values("status"))
    )
    entries.refresh(phase)


class Progress(NamedTuple):
    done: int
    total: int
    obstacle: str  # why it is stuck, if it is


def rescoring_progress(phase: Phase) -> Progress | None:
    if (truth := phase.next_ground_truth) is None:
        return None
    waiting, obstacle = phase.submissions.filter(priority__isnull=False).count(), ""
    if failed := _failures(truth).count():
        obstacle = f"{failed} failed on the new labels. Retry or remove them."
    elif _is_unattended(truth):
        obstacle = "No worker has scored anything for a while. Ask the operator to check on them."
    done = truth.results.exclude(status=Status.FAILED).count()
    return Progress(done, truth.results.count() + waiting, obstacle)


def _failures(truth: GroundTruth) -> QuerySet[Result]:
    return truth.results.filter(
        status=Status.FAILED, submission__status=Status.SCORED, submission__removed=False
    )


def _is_unattended(truth: GroundTruth) -> bool:
    lately = timezone.now() - PATIENCE
    last = Result.objects.order_by("pk").values_list("created_at", flat=True).last()
    is_busy = Submission.objects.filter(leased_until__gt=timezone.now()).exists()
    return max(truth.created_at, last or lately) <= lately and not is_busy
