"""Accepting an upload."""

from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from evaluator import limits
from sischallenge.accounts.models import User
from sischallenge.challenges.domain import digests, queue, quota, schedule, teams
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Phase, Submission, Team

TOO_LARGE = (
    f"The file is larger than the limit of {limits.SUBMISSION_BYTES // 2**20} MiB. "
    "Write it without indentation, or with fewer tracks."
)


def submit(
    phase: Phase,
    author: User,
    file: "File[Any]",
    *,
    team: Team | None = None,
    idempotency_key: str = "",
    **details: Any,
) -> Submission:
    """Call this as soon as the last byte is in: that moment counts for the deadline.

    A repeated idempotency key returns the submission that it made before.
    """
    now = timezone.now()
    if file.size > limits.SUBMISSION_BYTES:
        raise Refusal(TOO_LARGE, status=413)
    submission = Submission(
        phase=phase,
        author=author,
        file_name=(file.name or "")[-255:],
        size=file.size,
        digest=digests.sha256(file),
        idempotency_key=idempotency_key,
        arrived_at=now,
        **details,
    )
    if earlier := _repeated(submission):
        return earlier
    schedule.require_open(phase, now)
    submission.team = team or teams.team_for_submitting(author, phase.challenge)

    # The file is stored first, so that no row ever lacks one and no lock waits for storage.
    submission.file.save(file.name or "file", file, save=False)
    try:
        with transaction.atomic():
            locked(submission.team)
            if earlier := _repeated(submission):
                return earlier
            quota.require_quota(phase, submission.team, now)
            queue.enqueue(submission)
            return submission
    finally:
        if submission.pk is None:
            submission.file.delete(save=False)


def _repeated(new: Submission) -> Submission | None:
    if not new.idempotency_key:
        return None
    earlier = new.phase.submissions.filter(
        author=new.author, idempotency_key=new.idempotency_key
    ).first()
    if earlier and earlier.digest != new.digest:
        raise Refusal("This Idempotency-Key was used for another file. Use a new key.", status=422)
    return earlier
