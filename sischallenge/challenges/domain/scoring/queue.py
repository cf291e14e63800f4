"""The submission row is the queue.

A row has work while it has a `priority`. A worker claims it with a conditional UPDATE and holds a
short lease, so the row comes back by itself when the worker dies.
"""

import logging
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Now

from sischallenge.celery import app
from sischallenge.challenges.domain.access.memberships import owned_by
from sischallenge.challenges.models import Status, Submission

logger = logging.getLogger(__name__)

RESCORING = 1_000_000  # behind every new submission


def enqueue(submission: Submission) -> None:
    """Queues an upload. Each that its team has waiting puts it further behind other teams'."""
    waiting = Submission.objects.filter(
        owned_by(submission.team_id, submission.author_id), priority__lt=RESCORING
    )
    submission.status, submission.priority = Status.QUEUED, waiting.count()
    submission.save()
    wake_on_commit()


def waiting() -> QuerySet[Submission]:
    free = Q(leased_until=None) | Q(leased_until__lt=Now())
    return Submission.objects.filter(free, priority__isnull=False).order_by("priority", "id")


def claim() -> Submission | None:
    while candidate := waiting().values_list("pk", flat=True).first():
        lease = uuid4()
        waiting().filter(pk=candidate).update(
            lease=lease,
            leased_until=_lease_end(),
            attempts=F("attempts") + 1,
            status=_replace_status(Status.QUEUED, Status.RUNNING),
        )
        if submission := Submission.objects.filter(pk=candidate, lease=lease).first():
            return submission
    return None


def still_leased(submission: Submission) -> QuerySet[Submission]:
    """The row, unless another worker has claimed it since."""
    return Submission.objects.filter(pk=submission.pk, lease=submission.lease)


def renew(submission: Submission) -> None:
    still_leased(submission).update(leased_until=_lease_end())


def put_back(submission: Submission) -> None:
    status = _replace_status(Status.RUNNING, Status.QUEUED)
    still_leased(submission).update(status=status, lease=None, leased_until=None)


def retry_later(submission: Submission, was_attempt: bool) -> None:
    """The lease is left to run out, which spaces the retries."""
    with transaction.atomic():
        if not was_attempt:
            row = Submission.objects.filter(pk=submission.pk, attempts__gt=0)
            row.update(attempts=F("attempts") - 1)
        still_leased(submission).update(status=_replace_status(Status.RUNNING, Status.QUEUED))


def wake_on_commit() -> None:
    if settings.REDIS_URL:
        transaction.on_commit(wake_a_worker)


def wake_a_worker() -> None:
    try:
        app.send_task("score_waiting", expires=60)
    except Exception as error:
        logger.warning("Could not wake a worker, so the sweep will: %s", error)


def _lease_end() -> Any:
    """By the database's clock, which all machines share."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def _replace_status(old: Status, new: Status) -> Case:
    return Case(When(status=old, then=Value(new)), default=F("status"))
