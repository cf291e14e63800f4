"""Claim and score: the one function behind Celery's workers and the embedded one."""

import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

import evaluator
from evaluator.warmup import warm_up
from sischallenge.challenges.domain.leaderboards import entries, intervals
from sischallenge.challenges.domain.scoring import ground_truth, queue, results, revisions
from sischallenge.challenges.domain.scoring.restraint import restrain
from sischallenge.challenges.models import GroundTruth, Phase, Result, Status, Submission
from sischallenge.serving.outages import DATABASE_OUTAGE, is_outage, services_answer

logger = logging.getLogger(__name__)


GAVE_UP = (
    "Scoring failed on our side, so this submission costs no quota. The organizers can retry it."
)


def prepare_process() -> None:
    """Loads the kernels and caps the memory. Call it before any fork: children inherit both."""
    warm_up()
    gc.freeze()
    restrain(settings.SCORING_MEGABYTES)


def score_next() -> bool:
    """Scores one waiting submission, and returns whether there was one."""
    submission = _once_the_database_answers(queue.claim)
    if submission is None:
        return False
    try:
        with _heartbeat(submission):
            revisions.catch_up(submission.phase)
            truth = results.next_to_score_against(submission)
            results.record(submission, _score(submission, truth) if truth else None)
    except Exception as error:  # a MemoryError too, which would end the whole Celery worker
        logger.exception(
            "Submission %s was interrupted", submission.pk, extra={"submission": submission.pk}
        )
        # Trouble that meets only this submission would come back for ever, so it counts.
        release = queue.put_back
        if is_outage(error):
            release = partial(queue.retry_later, was_attempt=services_answer())
        _once_the_database_answers(lambda: release(submission))
    return True


def work_next() -> bool:
    """Does one piece of whatever waits, and returns whether there was any."""
    return rank_next() or score_next() or _tend(intervals.due(), intervals.resample_some)


def rank_next() -> bool:
    return _tend(entries.due(), entries.refresh)


def has_phases_to_tend() -> bool:
    return entries.due().exists() or intervals.due().exists()


def _tend(due: QuerySet[Phase], work: Callable[[Phase], None]) -> bool:
    phase = _once_the_database_answers(due.first)
    if phase is None:
        return False
    try:
        work(phase)
    except DATABASE_OUTAGE:
        connection.close()
    except Exception:  # it would come back for ever
        logger.exception("The leaderboard of phase %s was not updated", phase.pk)
        row, done = Phase.objects.filter(pk=phase.pk), {"checked_at": timezone.now()}
        _once_the_database_answers(lambda: row.update(**done, resampled=phase.revision))
    return True


def _once_the_database_answers[Answer](query: Callable[[], Answer]) -> Answer:
    while True:
        try:
            return query()
        except DATABASE_OUTAGE as error:
            logger.warning("Waiting for the database: %s", error)
            connection.close()
            time.sleep(1)


def _score(submission: Submission, truth: GroundTruth) -> Result:
    result = Result(
        submission=submission, ground_truth=truth, evaluator_version=evaluator.__version__
    )
    if submission.attempts > settings.MAX_ATTEMPTS:
        result.status, result.error = Status.FAILED, GAVE_UP
        logger.error("Submission %s failed", submission.pk, extra={"submission": submission.pk})
        return result
    started = time.perf_counter()
    try:
        with _time_limit(submission), submission.file.open("rb") as file:
            if submission.check_only:
                result.warnings = evaluator.check(truth.manifest, file)
            else:
                labels = ground_truth.parsed(truth)
                report = evaluator.evaluate(labels, file, truth.protocol, truth.sequence_ids)
                result.tallies = report.to_tallies()
                result.warnings = [one for one in report.warnings if one not in labels.warnings]
        result.status = Status.VALID if submission.check_only else Status.SCORED
    except evaluator.InvalidInput as refusal:
        result.status, result.error = Status.REJECTED, str(refusal)
    result.seconds = time.perf_counter() - started
    facts = {"submission": submission.pk, "status": result.status, "seconds": result.seconds}
    logger.info("Submission %(submission)s is %(status)s after %(seconds).3f s", facts, extra=facts)
    return result


@contextmanager
def _time_limit(submission: Submission) -> Iterator[None]:
    def end_the_process() -> None:
        logger.error("Submission %s took too long, so this worker ends", submission.pk)
        os._exit(1)  # nothing else interrupts a kernel; the supervisor starts another

    timer = threading.Timer(settings.SCORING_SECONDS, end_the_process)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _heartbeat(submission: Submission) -> Iterator[None]:
    """Renews the lease from a thread."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(settings.LEASE_SECONDS / 4):
            with suppress(*DATABASE_OUTAGE):
                queue.renew(submission)
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
