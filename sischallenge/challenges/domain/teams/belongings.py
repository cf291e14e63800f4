"""What becomes of a team's submissions when its members come and go."""

from django.utils import timezone

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Phase, Team


def withdraw_from_open_phases(team: Team) -> None:
    for phase in _unclosed_phases(team):
        phase.submissions.filter(team=team).update(withdrawn=True, chosen=False)
        entries.update_team(phase, team.pk)


def bring_along(old: Team, new: Team) -> None:
    """Moves the submissions of phases that have not closed. The new team's choice prevails."""
    for phase in _unclosed_phases(old):
        phase.submissions.filter(team=old, first_team=None).update(first_team=old)
        phase.submissions.filter(team=old).update(team=new, chosen=False)
        keep_anonymous(phase, new)
        entries.update_team(phase, old.pk)
        entries.update_team(phase, new.pk)


def keep_anonymous(phase: Phase, team: Team) -> None:
    """Makes all of a team's uploads anonymous if one is, as after some came from elsewhere."""
    if phase.submissions.filter(team=team, anonymous=True).exists():
        phase.submissions.filter(team=team).update(anonymous=True)


def _unclosed_phases(team: Team) -> list[Phase]:
    phases = map(locked, team.challenge.phases.all())
    return [phase for phase in phases if schedule.state(phase, timezone.now(), team) != "closed"]
