"""What a team decides about its submissions: which one stands, and how it is shown."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from sischallenge.challenges.domain import ranking, schedule
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Phase, Status, Submission, Team


def are_final(phase: Phase) -> bool:
    """Once private scores are known, choosing by them would undo their purpose."""
    return bool(phase.private_sequences) and schedule.is_revealed(phase)


@transaction.atomic
def change(submission: Submission, **changes: Any) -> None:
    """Sets `chosen`, `withdrawn`, `anonymous` or the method's details."""
    phase = submission.phase = locked(submission.phase)
    if changes.keys() & {"chosen", "withdrawn"}:
        if are_final(phase):
            raise Refusal("The final leaderboard is revealed, so its entries cannot change.")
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


def withdraw_from_open_phases(team: Team) -> None:
    for phase in team.challenge.phases.all():
        if schedule.state(phase, timezone.now()) != "closed" and not are_final(phase):
            phase = locked(phase)
            phase.submissions.filter(team=team).update(withdrawn=True, chosen=False)
            ranking.update_team(phase, team.pk)
