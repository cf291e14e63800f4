"""Who competes with whom."""

from itertools import count

from django.db import transaction

from sischallenge.accounts.authentication import Reader
from sischallenge.accounts.models import User
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Challenge, Team


def team_of(user: Reader, challenge: Challenge) -> Team | None:
    if not user.is_authenticated:
        return None
    return challenge.teams.filter(memberships__user=user).first()


def team_for_submitting(user: User, challenge: Challenge) -> Team:
    """A first submission makes its author a team of one."""
    if team := team_of(user, challenge):
        return team
    with transaction.atomic():
        locked(challenge)
        if team := team_of(user, challenge):
            return team
        names = (user.username if n == 1 else f"{user.username} ({n})" for n in count(1))
        free = next(
            name for name in names if not challenge.teams.filter(name__iexact=name).exists()
        )
        team = challenge.teams.create(name=free)
        team.memberships.create(challenge=challenge, user=user)
        return team
