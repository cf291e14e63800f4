"""Who is in which team."""

from django.db.models import Q, QuerySet

from sischallenge.accounts.authentication import Reader
from sischallenge.accounts.models import User
from sischallenge.challenges.models import Challenge, Membership, Team


def membership_of(user: Reader, challenge: Challenge) -> Membership | None:
    if not user.is_authenticated:
        return None
    return challenge.memberships.filter(user=user, left_at=None).select_related("team").first()


def team_of(user: Reader, challenge: Challenge) -> Team | None:
    membership = membership_of(user, challenge)
    return membership.team if membership else None


def teams_of(user: User) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=user, memberships__left_at=None)


def owned_by(team: Team | int | None, user: User | int | None) -> Q:
    """A team's uploads or, with no team, the person's own checks."""
    return Q(team=team) if team else Q(team=None, author=user)


def members(team: Team) -> QuerySet[User]:
    return User.objects.filter(memberships__team=team, memberships__left_at=None)
