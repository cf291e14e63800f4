"""Forming, admitting and leaving teams. Changes to a challenge's teams take its lock."""

import re
from itertools import count

from django.db import transaction
from django.utils import timezone

from sischallenge.accounts.models import User
from sischallenge.challenges.domain import notify
from sischallenge.challenges.domain.access import quota, schedule
from sischallenge.challenges.domain.access.memberships import members, membership_of, team_of
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.leaderboards.boards import ANONYMOUS
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.domain.teams import belongings
from sischallenge.challenges.models import Challenge, Membership, Status, Submission, Team
from sischallenge.challenges.models.team import new_invitation


def require_free_name(challenge: Challenge, name: str, team: Team | None = None) -> None:
    if name.casefold() == ANONYMOUS.casefold():
        raise Refusal("Leaderboards use this name for anonymous teams. Choose another.", status=422)
    if _is_taken(challenge, name, team):
        raise Refusal("Another team has this name.", status=422)


def _is_taken(challenge: Challenge, name: str, team: Team | None = None) -> bool:
    rivals = challenge.teams.filter(disbanded=False).exclude(pk=team.pk if team else 0)
    return rivals.filter(name__iexact=name).exists()


def default_name(user: User, challenge: Challenge) -> str:
    """The name of the person's team of one. It is never an e-mail address."""
    stem = _stem(user)
    is_unfit = stem.casefold() in ("", ANONYMOUS.casefold())
    return free_name(challenge, f"Team {user.pk}" if is_unfit else stem)


def free_name(challenge: Challenge, stem: str) -> str:
    names = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
    return next(name for name in names if not _is_taken(challenge, name))


def is_named_after(team: Team, user: User) -> bool:
    stems = "|".join(re.escape(one) for one in (user.username, _stem(user)))
    return bool(re.fullmatch(rf"({stems})( \(\d+\))?", team.name, re.IGNORECASE))


def _stem(user: User) -> str:
    return user.username.partition("@")[0]


@transaction.atomic
def create(user: User, challenge: Challenge, name: str) -> Team:
    """Creating or joining a team accepts the terms, so ask for that first."""
    locked(challenge)
    require_free_name(challenge, name)
    admission = Team.Admission.PENDING if challenge.approval else Team.Admission.ADMITTED
    team = challenge.teams.create(name=name, admission=admission)
    _add(user, team)
    if challenge.approval:
        notify.organizers(
            challenge, "A team awaits admission", f"The team {name} asks to take part."
        )
    return team


def why_not_invite(team: Team) -> str | None:
    limit, size = team.challenge.max_team_size, members(team).count()
    if not size or team.disqualification or team.admission == Team.Admission.DECLINED:
        return "This team takes no new members."
    return f"This team is full: the limit is {limit}." if limit and size >= limit else None


def why_not_join(user: User, team: Team) -> str | None:
    current = team_of(user, team.challenge)
    if current == team:
        return "You are a member of this team."
    if current and current.disqualification:
        return "Your team is disqualified, so you cannot join another."
    if current and (members(current).count() > 1 or current.admission == Team.Admission.DECLINED):
        return f"You are already in the team {current}. Leave it first."
    return why_not_invite(team)


@transaction.atomic
def join(user: User, team: Team) -> None:
    """A team of one ends, and brings its submissions."""
    challenge = locked(team.challenge)
    current = membership_of(user, challenge)
    team = locked(team)
    if cause := why_not_join(user, team):
        raise Refusal(cause)
    lines = [f"{user} has joined the team {team}."]
    if costs := quota.cost_of_joining(team, user, timezone.now()):
        lines += ["", "Their earlier uploads count against the team's limits.", *map(str, costs)]
    notify.people(list(members(team)), challenge, "Your team has a new member", "\n".join(lines))
    if current:
        _lock_with_phases(current.team)
        belongings.bring_along(current.team, team)
        end_membership(current)
    _add(user, team)


def _add(user: User, team: Team) -> None:
    challenge = team.challenge
    if current := team_of(user, challenge):
        raise Refusal(f"You are already in the team {current}. Leave it first.")
    accepted_at = timezone.now() if challenge.terms else None
    team.memberships.create(challenge=challenge, user=user, accepted_terms_at=accepted_at)
    checks = Submission.objects.filter(phase__challenge=challenge, team=None, author=user)
    for phase in map(locked, challenge.phases.filter(pk__in=checks.values("phase"))):
        checks.filter(phase=phase).update(team=team)
        belongings.keep_anonymous(phase, team)
        entries.update_team(phase, team.pk)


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
        Team.objects.filter(pk=membership.team_id).update(disbanded=True)
        belongings.withdraw_from_open_phases(membership.team)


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
    """The team that the user may upload for, or None if an upload is to make a team of one."""
    membership = membership_of(user, challenge)
    if cause := obstacle(membership, challenge):
        raise Refusal(cause)
    return membership.team if membership else None


@transaction.atomic
def team_of_one(user: User, challenge: Challenge) -> Team:
    locked(challenge)
    return team_of(user, challenge) or create(user, challenge, default_name(user, challenge))


def is_on_a_final_ranking(team: Team) -> bool:
    entered = team.challenge.phases.filter(
        submissions__team=team, submissions__status=Status.SCORED
    )
    return any(map(schedule.has_ended, entered.distinct()))


@transaction.atomic
def rename_by_member(team: Team, name: str) -> None:
    require_free_name(locked(team.challenge), name, team)
    if is_on_a_final_ranking(team):
        raise Refusal(
            "A phase that the team took part in has ended. Only organizers can rename it."
        )
    rename(team, name)


@transaction.atomic
def rename(team: Team, name: str) -> None:
    _lock_with_phases(team)
    team.name = name
    team.save(update_fields=["name"])
    _update_entries(team)


@transaction.atomic
def delete(team: Team) -> None:
    """Deletes a team with its submissions."""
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
    """Disqualifies a team or, with no reason, reinstates it."""
    team.disqualification = reason
    team.save(update_fields=["disqualification"])
    _update_entries(team)
    subject = "Your team is disqualified" if reason else "Your team is reinstated"
    notify.people(members(team), team.challenge, subject, reason or f"Team: {team}")


def _update_entries(team: Team) -> None:
    for phase in team.challenge.phases.all():
        entries.update_team(locked(phase), team.pk)


def _lock_with_phases(team: Team) -> None:
    """Before deleting rows or changing unique columns, which blocks a worker that holds a phase."""
    locked(team)
    for phase in team.challenge.phases.all():
        locked(phase)
