"""Claim and score: the one function behind Celery's workers and the embedded one."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, connection

import evaluator
from sischallenge.challenges.domain import ground_truth, queue, results
from sischallenge.challenges.models import GroundTruth, Result, Status, Submission

logger = logging.getLogger(__name__)

GAVE_UP = (
    "Scoring failed on our side, so this submission costs no quota. The organizers can retry it."
)


def score_next() -> bool:
    """Returns whether there was anything to score."""
    submission = queue.claim()
    if submission is None:
        return False
    try:
        with _heartbeat(submission):
            truth = results.next_to_score_against(submission)
            results.record(submission, _score(submission, truth) if truth else None)
    except Exception as error:  # a MemoryError too, which would end the whole Celery worker
        logger.exception("Scoring submission %s did not finish", submission.pk)
        is_outage = isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
        queue.put_back(submission, counts_as_attempt=not is_outage)
    return True


def _score(submission: Submission, truth: GroundTruth) -> Result:
    result = Result(
        submission=submission, ground_truth=truth, evaluator_version=evaluator.__version__
    )
    if submission.attempts > settings.MAX_ATTEMPTS:
        result.status, result.error = Status.FAILED, GAVE_UP
        return result
    started = time.perf_counter()
    try:
        with submission.file.open("rb") as file:
            if submission.check_only:
                result.warnings = evaluator.check(truth.manifest, file)
            else:
                labels = ground_truth.parsed(truth)
                report = evaluator.evaluate(labels, file, truth.protocol, truth.sequence_ids)
                result.tallies, result.warnings = report.to_tallies(), report.warnings
        result.status = Status.VALID if submission.check_only else Status.SCORED
    except evaluator.InvalidInput as refusal:
        result.status, result.error = Status.REJECTED, str(refusal)
    result.seconds = time.perf_counter() - started
    logger.info("Submission %s is %s after %.2f s", submission.pk, result.status, result.seconds)
    return result


@contextmanager
def _heartbeat(submission: Submission) -> Iterator[None]:
    """Renews the lease from a thread, and ends a process that scores for too long."""
    finished = threading.Event()
    deadline = time.monotonic() + settings.SCORING_SECONDS

    def beat() -> None:
        while not finished.wait(settings.LEASE_SECONDS / 4):
            if time.monotonic() > deadline:
                logger.error("Submission %s took too long, so this worker ends", submission.pk)
                os._exit(1)  # nothing else interrupts a kernel; the supervisor starts another
            with suppress(DatabaseError):
                queue.renew(submission)
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
