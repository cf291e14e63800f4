"""How much a team may upload. Rejected and failed submissions cost no quota, and nor do checks."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.db.models import Q, QuerySet

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.schedule import as_stated
from sischallenge.challenges.models import (
    Division,
    Membership,
    Phase,
    Result,
    Status,
    Submission,
    Team,
)

COUNTED = Q(status__in=(Status.QUEUED, Status.RUNNING, Status.SCORED), check_only=False)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
FREE_UPLOADS_PER_HOUR = 30  # of rejected files, and again of checks
MOST_WAITING = 50


@dataclass(frozen=True)
class Quota:
    """None is no limit."""

    division: Division | None
    left_today: int | None
    left_in_all: int | None
    refills_at: datetime


def charged_to(phase: Phase, team: Team | None, user: User | None) -> QuerySet[Submission]:
    """The team's uploads, and those of its members' earlier teams up to their leaving."""
    people = Membership.objects.filter(team=team, left_at=None).values("user") if team else [user]
    former = Membership.objects.filter(challenge=phase.challenge_id, user__in=people)
    charged = Q(team=team)
    for earlier_team, left_at in former.exclude(left_at=None).values_list("team", "left_at"):
        charged |= Q(team=earlier_team, arrived_at__lte=left_at)
    return phase.submissions.filter(charged)


def quota(
    phase: Phase, division: Division | None, team: Team | None, user: User | None, now: datetime
) -> Quota:
    today = now.astimezone(UTC).date()
    # During a re-scoring, a file that the old labels rejected may yet count under the new ones.
    scored_next = Result.objects.filter(
        ground_truth=phase.next_ground_truth_id, status=Status.SCORED
    )
    undecided = Q(check_only=False, priority__isnull=False) | Q(
        pk__in=scored_next.values("submission")
    )
    counted = charged_to(phase, team, user).filter(COUNTED | undecided, division=division)
    used = Counter(time.date() for time in counted.values_list("arrived_at", flat=True))
    extra = sum(phase.grants.filter(team=team).values_list("extra_submissions", flat=True))
    left_today = left_in_all = None
    if (daily := phase.daily_limit) is not None:
        spent = sum(max(0, count - daily) for day, count in used.items() if day != today)
        left_today = max(0, daily + max(0, extra - spent) - used[today])
    if phase.total_limit is not None:
        left_in_all = max(0, phase.total_limit + extra - used.total())
        left_today = left_today and min(left_today, left_in_all)
    return Quota(division, left_today, left_in_all, datetime.combine(today, time(), UTC) + DAY)


def by_division(phase: Phase, team: Team | None, user: User, now: datetime) -> list[Quota]:
    divisions: list[Division | None] = [*phase.challenge.divisions.all()] or [None]
    return [quota(phase, division, team, user, now) for division in divisions]


def require_room(new: Submission) -> None:
    """The team must be locked."""
    now, charged = new.arrived_at, charged_to(new.phase, new.team, new.author)

    def refusal(cause: str, until: datetime) -> Refusal:
        return Refusal(cause, status=429, retry_after=math.ceil((until - now).total_seconds()))

    free = Q(check_only=True) if new.check_only else Q(check_only=False, status=Status.REJECTED)
    recent = charged.filter(free, arrived_at__gt=now - HOUR).order_by("-arrived_at")
    if oldest := recent[FREE_UPLOADS_PER_HOUR - 1 :].first():
        kind = "checks" if new.check_only else "rejected files"
        raise refusal(
            f"Your team has had {FREE_UPLOADS_PER_HOUR} {kind} within an hour. "
            "Meanwhile, `sis check` validates files on your own machine.",
            oldest.arrived_at + HOUR,
        )
    if new.check_only:
        return

    left = quota(new.phase, new.division, new.team, new.author, now)
    where = f" in {new.division}" if new.division else ""
    if left.left_in_all == 0:
        cause = f"Your team has used all its submissions{where} for this phase."
        raise refusal(f"{cause} Only organizers can add more.", left.refills_at)
    if left.left_today == 0:
        cause = f"Your team is at its daily limit{where}."
        raise refusal(f"{cause} It refills on {as_stated(left.refills_at)}.", left.refills_at)
    if charged.filter(status=Status.QUEUED).count() >= MOST_WAITING:
        cause = f"Your team has {MOST_WAITING} uploads waiting. Let them be scored first."
        raise refusal(cause, now + timedelta(minutes=1))
