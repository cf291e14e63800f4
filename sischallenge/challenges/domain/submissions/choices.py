"""What a team decides about its submissions: which one is its entry, and how it is shown."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.access.memberships import owned_by
from sischallenge.challenges.domain.access.visibility import METHOD_DETAILS
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.models import Phase, Status, Submission, Team


def why_not_ranked(submission: Submission) -> str | None:
    """What keeps a scored submission off the leaderboard, whatever its team chooses."""
    team = submission.team
    if submission.rerun_of_id:
        return (
            f"This is the organizers' own run of submission {submission.rerun_of_id}, and no entry."
        )
    if submission.removed:
        return "The organizers have taken this submission off the leaderboard."
    if team and team.disqualification:
        return "The team is disqualified, so it has no entry on the leaderboard."
    if team and team.admission == Team.Admission.DECLINED:
        return "The organizers have not admitted the team, so it has no entry on the leaderboard."
    return None


def why_not_choose(submission: Submission) -> str | None:
    if schedule.has_ended(submission.phase):
        return "The phase has ended, so its entries cannot change."
    if submission.team and submission.team.disbanded and submission.withdrawn:
        return "Everyone has left its team."
    if submission.status != Status.SCORED:
        return "Only a scored submission can be chosen or withdrawn."
    return why_not_ranked(submission)


@transaction.atomic
def change(submission: Submission, **changes: Any) -> None:
    """Sets `chosen`, `withdrawn` or the method's details, or `anonymous` for the whole team."""
    phase = submission.phase = locked(submission.phase)
    if changes.keys() & {"chosen", "withdrawn"} and (cause := why_not_choose(submission)):
        raise Refusal(cause)
    if changes.get("withdrawn"):
        changes["chosen"] = False
    elif changes.get("chosen"):
        changes["withdrawn"] = False
        _siblings(submission).filter(division=submission.division, chosen=True).update(chosen=False)
    if "anonymous" in changes:
        _siblings(submission).update(anonymous=changes["anonymous"])
    Submission.objects.filter(pk=submission.pk).update(**changes)
    entries.update_team(phase, submission.team_id)


def is_anonymous(phase: Phase, team: Team | None, user: User | None) -> bool:
    return phase.submissions.filter(owned_by(team, user), anonymous=True).exists()


def last_details(phase: Phase, team: Team | None, user: User, number: str = "") -> dict[str, Any]:
    """What an upload form starts with: those of this submission, or else of the latest."""
    own = phase.submissions.filter(owned_by(team, user))
    last = (number.isdecimal() and own.filter(pk=number[:18]).first()) or own.first()
    details = {name: getattr(last, name) for name in (*METHOD_DETAILS, "division")} if last else {}
    return details | {"anonymous": is_anonymous(phase, team, user)}


@transaction.atomic
def set_removed(submission: Submission, removed: bool) -> None:
    """An organizer's decision, which holds at any time and which the team cannot undo."""
    phase = locked(submission.phase)
    Submission.objects.filter(pk=submission.pk).update(removed=removed)
    entries.update_team(phase, submission.team_id)
    results.switch_when_rescored(phase)


def _siblings(submission: Submission) -> QuerySet[Submission]:
    return submission.phase.submissions.filter(owned_by(submission.team_id, submission.author_id))
