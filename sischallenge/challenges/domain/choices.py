"""What a team decides about its submissions: which one stands, and how it is shown."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from sischallenge.challenges.domain import ranking, results, schedule
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Status, Submission, Team


@transaction.atomic
def change(submission: Submission, **changes: Any) -> None:
    """Sets `chosen`, `withdrawn`, `anonymous` or the method's details."""
    phase = submission.phase = locked(submission.phase)
    if changes.keys() & {"chosen", "withdrawn"}:
        if schedule.has_ended(phase):
            raise Refusal("The phase has ended, so its entries cannot change.")
        if submission.status != Status.SCORED:
            raise Refusal("Only a scored submission can be chosen or withdrawn.")
    if changes.get("withdrawn"):
        changes["chosen"] = False
    elif changes.get("chosen"):
        changes["withdrawn"] = False
        rivals = phase.submissions.filter(team=submission.team_id, division=submission.division)
        rivals.filter(chosen=True).update(chosen=False)
    Submission.objects.filter(pk=submission.pk).update(**changes)
    ranking.update_team(phase, submission.team_id)


@transaction.atomic
def set_removed(submission: Submission, removed: bool) -> None:
    """An organizer's decision, which holds at any time and which the team cannot undo."""
    phase = locked(submission.phase)
    Submission.objects.filter(pk=submission.pk).update(removed=removed)
    ranking.update_team(phase, submission.team_id)
    results.switch_when_rescored(phase)


def withdraw_from_open_phases(team: Team) -> None:
    for phase in team.challenge.phases.all():
        if schedule.state(phase, timezone.now()) != "closed":
            phase = locked(phase)
            phase.submissions.filter(team=team).update(withdrawn=True, chosen=False)
            ranking.update_team(phase, team.pk)
