"""How many submissions a team has left. Rejected and failed ones cost nothing."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.db.models import Count, Q

from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.schedule import as_stated
from sischallenge.challenges.models import Phase, Status, Team

COUNTED = (Status.QUEUED, Status.RUNNING, Status.SCORED)
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Quota:
    """None is no limit."""

    left_today: int | None
    left_in_all: int | None
    refills_at: datetime


def quota(phase: Phase, team: Team | None, now: datetime) -> Quota:
    midnight = datetime.combine(now.astimezone(UTC).date(), time(), UTC)
    used = phase.submissions.filter(team=team, status__in=COUNTED).aggregate(
        in_all=Count("id"), today=Count("id", Q(arrived_at__date=midnight.date()))
    )

    def left(limit: int | None, count: int) -> int | None:
        return None if limit is None else max(0, limit - count)

    return Quota(
        left(phase.daily_limit, used["today"]),
        left(phase.total_limit, used["in_all"]),
        midnight + DAY,
    )


def require_quota(phase: Phase, team: Team, now: datetime) -> None:
    current = quota(phase, team, now)
    wait = math.ceil((current.refills_at - now).total_seconds())
    if current.left_in_all == 0:
        raise Refusal(
            "Your team has used all its submissions for this phase. Only organizers can add more.",
            status=429,
            retry_after=wait,
        )
    if current.left_today == 0:
        raise Refusal(
            f"Your team is at its daily limit. It refills on {as_stated(current.refills_at)}.",
            status=429,
            retry_after=wait,
        )
