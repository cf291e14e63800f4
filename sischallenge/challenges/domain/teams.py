"""Forming, admitting and leaving teams. Changes to a challenge's teams take its lock."""

from itertools import count

from django.db import transaction
from django.utils import timezone

from sischallenge.accounts.models import User
from sischallenge.challenges.domain import choices, notify, quota, ranking, results
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.memberships import members, membership_of, team_of
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge, Membership, Team
from sischallenge.challenges.models.team import new_invitation


def name_is_taken(challenge: Challenge, name: str) -> bool:
    return challenge.teams.filter(name__iexact=name).exists()


@transaction.atomic
def create(user: User, challenge: Challenge, name: str) -> Team:
    """Creating or joining a team accepts the terms, so ask for that first."""
    locked(challenge)
    if name_is_taken(challenge, name):
        raise Refusal("Another team has this name.", status=422)
    admission = Team.Admission.PENDING if challenge.approval else Team.Admission.ADMITTED
    team = challenge.teams.create(name=name, admission=admission)
    _add(user, team)
    if challenge.approval:
        notify.organizers(
            challenge, "A team awaits admission", f"The team {name} asks to take part."
        )
    return team


@transaction.atomic
def join(user: User, team: Team) -> None:
    challenge = locked(team.challenge)
    size = members(team).count()
    if not size or team.disqualification:
        raise Refusal("This team takes no new members.")
    if challenge.max_team_size and size >= challenge.max_team_size:
        raise Refusal(f"This team is full: the limit is {challenge.max_team_size}.")
    current = membership_of(user, challenge)
    if current and current.team != team and _is_placeholder(current.team, user):
        leave(current)
    _add(user, team)


def _is_placeholder(team: Team, user: User) -> bool:
    """A team of one that only a check or a rejected file brought about."""
    unused = members(team).count() == 1 and not team.submissions.filter(quota.COUNTED).exists()
    return unused and team.name == user.username


def _add(user: User, team: Team) -> None:
    if current := team_of(user, team.challenge):
        raise Refusal(f"You are already in the team {current}. Leave it first.")
    accepted_at = timezone.now() if team.challenge.terms else None
    team.memberships.create(challenge=team.challenge, user=user, accepted_terms_at=accepted_at)


def accept_terms(membership: Membership) -> None:
    membership.accepted_terms_at = timezone.now()
    membership.save(update_fields=["accepted_terms_at"])


def renew_invitation(team: Team) -> None:
    team.invitation = new_invitation()
    team.save(update_fields=["invitation"])


def leave(membership: Membership) -> None:
    if membership.team.disqualification:
        raise Refusal("A disqualified team cannot be left.")
    end_membership(membership)


@transaction.atomic
def end_membership(membership: Membership) -> None:
    """Submissions stay with the team. An empty team competes no longer in open phases."""
    locked(membership.challenge)
    _lock_with_phases(membership.team)
    membership.left_at = timezone.now()
    membership.save(update_fields=["left_at"])
    renew_invitation(membership.team)  # or the link would let the leaver back in
    if not members(membership.team).exists():
        choices.withdraw_from_open_phases(membership.team)


def obstacle(membership: Membership | None, challenge: Challenge) -> str | None:
    """Why this person may not upload."""
    if membership is None:
        if challenge.terms or challenge.approval:
            return "Create or join a team first, on the challenge's Team page."
        return None
    team = membership.team
    if team.disqualification:
        return f"Your team is disqualified: {team.disqualification}"
    if challenge.terms and not membership.accepted_terms_at:
        return "Accept the terms first, on the challenge's Team page."
    if team.admission == Team.Admission.DECLINED:
        return "The organizers have not admitted your team."
    if team.admission == Team.Admission.PENDING and challenge.approval:
        return "Your team is waiting for the organizers to admit it."
    return None


def admitted_team(user: User, challenge: Challenge) -> Team | None:
    """None if a first submission is to make a team of one."""
    membership = membership_of(user, challenge)
    if cause := obstacle(membership, challenge):
        raise Refusal(cause)
    return membership.team if membership else None


@transaction.atomic
def team_of_one(user: User, challenge: Challenge) -> Team:
    locked(challenge)
    names = (user.username if n == 1 else f"{user.username} ({n})" for n in count(1))
    return team_of(user, challenge) or create(
        user, challenge, next(name for name in names if not name_is_taken(challenge, name))
    )


@transaction.atomic
def rename(team: Team, name: str) -> None:
    _lock_with_phases(team)
    team.name = name
    team.save(update_fields=["name"])
    _update_entries(team)


@transaction.atomic
def delete(team: Team) -> None:
    """With its submissions."""
    _lock_with_phases(team)
    team.submissions.all().delete()
    _update_entries(team)
    for phase in team.challenge.phases.all():
        results.switch_when_rescored(locked(phase))  # it may have been waiting for these
    team.delete()


@transaction.atomic
def set_admission(team: Team, admission: str) -> None:
    team.admission = admission
    team.save(update_fields=["admission"])
    _update_entries(team)
    notify.people(members(team), team.challenge, f"Your team is {admission}", f"Team: {team}")


@transaction.atomic
def set_disqualification(team: Team, reason: str) -> None:
    """With no reason, the team is reinstated."""
    team.disqualification = reason
    team.save(update_fields=["disqualification"])
    _update_entries(team)
    subject = "Your team is disqualified" if reason else "Your team is reinstated"
    notify.people(members(team), team.challenge, subject, reason or f"Team: {team}")


def _update_entries(team: Team) -> None:
    for phase in team.challenge.phases.all():
        ranking.update_team(locked(phase), team.pk)


def _lock_with_phases(team: Team) -> None:
    """Before deleting rows or changing unique columns, which blocks a worker that holds a phase."""
    locked(team)
    for phase in team.challenge.phases.all():
        locked(phase)
