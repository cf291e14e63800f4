"""Accepting an upload."""

from typing import Any

from django.core.files import File
from django.db import transaction

from evaluator import limits
from evaluator.formats.digests import content_digest
from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access import quota, schedule
from sischallenge.challenges.domain.access.visibility import METHOD_DETAILS, own_submissions
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import queue, results
from sischallenge.challenges.domain.submissions import choices
from sischallenge.challenges.domain.teams import teams
from sischallenge.challenges.models import Phase, Status, Submission, Team
from sischallenge.serving.uploads import arrival_time

TOO_LARGE = (
    f"The file is larger than the limit of {limits.SUBMISSION_BYTES // 2**20} MiB. "
    "Write it without indentation, or with fewer tracks."
)


def submit(phase: Phase, author: User, file: File[Any], **details: Any) -> Submission:
    """Accepts an upload. Call it once the last byte is in: that moment counts for the deadline.

    `details` are fields of the submission. A repeated `idempotency_key`, or content that the team
    has already entered, returns the earlier submission. Without `anonymous`, the team stays as it
    is.
    """
    submission = _new(phase, author, file, details)
    if earlier := _with_same_key(submission):
        return earlier
    team = teams.admitted_team(author, phase.challenge)
    schedule.require_open(phase, team, submission.arrived_at)
    submission.team = team or (
        None if submission.check_only else teams.team_of_one(author, phase.challenge)
    )
    return _store(submission, file, details.get("anonymous"), limited=True)


def submit_checked(check: Submission, author: User) -> Submission:
    """Enters the file that was checked, as if it arrived now."""
    if check.status != Status.VALID:
        raise Refusal("Only a file that passed its check can be entered this way.")
    details = {name: getattr(check, name) for name in (*METHOD_DETAILS, "division")}
    with check.file.open("rb") as stored:
        return submit(check.phase, author, File(stored, check.file_name), **details)


def submit_for(
    team: Team | None, phase: Phase, organizer: User | None, file: File[Any], **details: Any
) -> Submission:
    """An organizer's upload, to which no deadline or limit applies."""
    results.require_todays_rules(phase)
    submission = _new(phase, organizer, file, details | {"team": team})
    return _store(submission, file, details.get("anonymous"), limited=False)


def submit_reference(
    name: str, phase: Phase, organizer: User | None, file: File[Any], **details: Any
) -> Submission:
    results.require_todays_rules(phase)
    team, _ = phase.challenge.teams.get_or_create(
        name__iexact=name, disbanded=False, defaults={"name": name, "is_reference": True}
    )
    if not team.is_reference:
        raise Refusal("A participating team has this name.", status=422)
    return submit_for(team, phase, organizer, file, **details)


def _new(phase: Phase, author: User | None, file: File[Any], details: dict[str, Any]) -> Submission:
    now = arrival_time()
    if file.size > limits.SUBMISSION_BYTES:
        raise Refusal(TOO_LARGE, status=413)
    name = file.name or "file"
    submission = Submission(
        phase=phase, author=author, file_name=name[-255:], size=file.size, arrived_at=now, **details
    )
    submission.digest = content_digest(file, name)
    submission.division = submission.division or phase.challenge.divisions.first()
    return submission


def _store(
    submission: Submission, file: File[Any], anonymous: bool | None, *, limited: bool
) -> Submission:
    # The file is stored first, so that no row ever lacks one and no lock waits for storage.
    submission.file.save(submission.file_name, file, save=False)
    try:
        with transaction.atomic():
            locked(submission.team or submission.author or submission.phase)
            if earlier := _with_same_key(submission):
                return earlier
            was_anonymous = choices.is_anonymous(
                submission.phase, submission.team, submission.author
            )
            submission.anonymous = was_anonymous if anonymous is None else anonymous
            if earlier := _with_same_content(submission):
                return _enter_again(earlier, submission)
            if limited:
                quota.require_room(submission)
            queue.enqueue(submission)
            if submission.anonymous != was_anonymous:
                choices.change(submission, anonymous=submission.anonymous)
            return submission
    finally:
        if submission.pk is None:
            submission.file.delete(save=False)


def _enter_again(earlier: Submission, new: Submission) -> Submission:
    """It takes the details that were given, and is no longer withdrawn."""
    changes = {name: value for name in METHOD_DETAILS if (value := getattr(new, name))}
    if earlier.withdrawn and not choices.why_not_choose(earlier):
        changes["withdrawn"] = False
    choices.change(earlier, anonymous=new.anonymous, **changes)
    earlier.is_repeat = True
    return earlier


def _with_same_key(new: Submission) -> Submission | None:
    if not new.idempotency_key or not new.author:
        return None
    own = (
        own_submissions(new.author)
        .filter(phase=new.phase, author=new.author)
        .exclude(team__disbanded=True)
    )
    earlier = own.filter(idempotency_key=new.idempotency_key).first()
    same = ("digest", "division_id", "check_only")
    if earlier and any(getattr(earlier, name) != getattr(new, name) for name in same):
        raise Refusal(
            "This Idempotency-Key was used for another upload. Use a new key.", status=422
        )
    return earlier


def _with_same_content(new: Submission) -> Submission | None:
    if new.check_only or new.rerun_of_id:
        return None
    entered = new.phase.submissions.filter(quota.COUNTED, team=new.team, division=new.division)
    return entered.filter(digest=new.digest).first()
