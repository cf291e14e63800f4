"""How much a team may upload. Rejected and failed submissions cost no quota, and nor do checks."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access.memberships import members, owned_by
from sischallenge.challenges.domain.access.schedule import as_stated, has_ended, state
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import (
    Division,
    GroundTruth,
    Membership,
    Phase,
    Result,
    SpentUpload,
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
    """What a team has left in one division. None is no limit."""

    division: Division | None
    left_today: int | None
    left_in_all: int | None
    refills_at: datetime
    inherited: int  # of the used ones, those that members made before they were in the team


@dataclass(frozen=True)
class Cost:
    """What a newcomer's earlier uploads do to a team's quota."""

    phase: Phase
    before: Quota
    after: Quota

    def __str__(self) -> str:
        limits = {"today": "left_today", "in all": "left_in_all"}
        drops = " and ".join(
            f"from {old} left to {new} {words}"
            for words, name in limits.items()
            if (old := getattr(self.before, name)) != (new := getattr(self.after, name))
        )
        division = f", {self.after.division}" if self.after.division else ""
        return f"{self.phase.title}{division}: {drops}."


class _Account:
    """What counts against a team in a phase, and against `user` as if in that team."""

    def __init__(self, phase: Phase, team: Team | None, user: User | None) -> None:
        self.phase, self.team = phase, team
        self.people = [*(members(team) if team else ()), *([user] if user else ())]
        others = Membership.objects.filter(challenge=phase.challenge_id, user__in=self.people)
        charged = owned_by(team, user)
        for other, left_at in others.exclude(team=team).values_list("team", "left_at"):
            made_by = Q(first_team=other) | Q(team=other, first_team=None)
            charged |= made_by & Q(arrived_at__lte=left_at) if left_at else Q(team=other)
        # The team's own, and those of its people's other teams while they were in them.
        self.uploads = phase.submissions.filter(charged)

    def counted(self) -> QuerySet[Submission]:
        """During a re-scoring, a file that the old labels rejected may yet count under the new."""
        scored_next = Result.objects.filter(
            ground_truth=self.phase.next_ground_truth_id, status=Status.SCORED
        )
        undecided = Q(check_only=False, priority__isnull=False) | Q(
            pk__in=scored_next.values("submission")
        )
        return self.uploads.filter(COUNTED | undecided)


def _has_limits(phase: Phase) -> bool:
    return (phase.daily_limit, phase.total_limit) != (None, None)


def _granted(phase: Phase, team: Team | None) -> int:
    return sum(phase.grants.filter(team=team).values_list("extra_submissions", flat=True))


def _left(account: _Account, division: Division | None, now: datetime) -> Quota:
    phase, team, people = account.phase, account.team, account.people
    today = now.astimezone(UTC).date()
    of_deleted = phase.spent_uploads.filter(division=division, address__in=_addresses(people))
    days: dict[int, date] = dict(of_deleted.values_list("number", "day"))
    own = 0
    counted = account.counted().filter(division=division)
    for number, arrival, owner, brought in counted.values_list(
        "pk", "arrived_at", "team", "first_team"
    ):
        days[number] = arrival.date()
        own += team is not None and owner == team.pk and not brought
    used = Counter(days.values())
    extra = _granted(phase, team)
    left_today = left_in_all = None
    if (daily := phase.daily_limit) is not None:
        spent = sum(max(0, count - daily) for day, count in used.items() if day != today)
        left_today = max(0, daily + max(0, extra - spent) - used[today])
    if phase.total_limit is not None:
        left_in_all = max(0, phase.total_limit + extra - used.total())
        left_today = left_today and min(left_today, left_in_all)
    refills_at = datetime.combine(today, time(), UTC) + DAY
    return Quota(division, left_today, left_in_all, refills_at, len(days) - own)


def by_division(phase: Phase, team: Team | None, user: User | None, now: datetime) -> list[Quota]:
    divisions: list[Division | None] = [*phase.challenge.divisions.all()] or [None]
    account = _Account(phase, team, user)
    return [_left(account, division, now) for division in divisions]


def has_room_to_revive(rejected: Submission, truth: GroundTruth) -> bool:
    """Whether a file that cost nothing under other labels may now count, beside those that do."""
    phase, day = rejected.phase, rejected.arrived_at.date()
    scored = _Account(phase, rejected.team, None).uploads.filter(
        division=rejected.division_id,
        pk__in=Result.objects.filter(status=Status.SCORED).values("submission"),
    )
    if scored.contains(rejected):
        return True
    counted = scored.exclude(
        pk__in=truth.results.filter(status=Status.REJECTED).values("submission")
    )
    extra = _granted(phase, rejected.team)
    limits = (phase.total_limit, counted), (phase.daily_limit, counted.filter(arrived_at__date=day))
    return all(limit is None or used.count() < limit + extra for limit, used in limits)


def cost_of_joining(team: Team, user: User, now: datetime) -> list[Cost]:
    return [
        Cost(phase, before, after)
        for phase in team.challenge.phases.all()
        if state(phase, now, team) != "closed"
        for before, after in zip(
            *(by_division(phase, team, one, now) for one in (None, user)), strict=True
        )
        if (before.left_today, before.left_in_all) != (after.left_today, after.left_in_all)
    ]


def remember(user: User) -> None:
    """Keeps what an account has used, so that a new one at its address has no more quota."""
    for phase in Phase.objects.filter(challenge__memberships__user=user).distinct():
        if _has_limits(phase) and not has_ended(phase):
            SpentUpload.objects.bulk_create(
                SpentUpload(
                    address=address,
                    phase=phase,
                    division_id=one.division_id,
                    number=one.pk,
                    day=one.arrived_at.date(),
                )
                for one in _Account(phase, None, user).counted()
                for address in _addresses([user])
            )


def forget_ended_phases() -> None:
    for phase in filter(
        has_ended, Phase.objects.filter(pk__in=SpentUpload.objects.values("phase"))
    ):
        phase.spent_uploads.all().delete()


def _addresses(people: Iterable[User]) -> list[str]:
    addresses = (person.email.strip().casefold() for person in people if person.email)
    return [salted_hmac("quota", one, algorithm="sha256").hexdigest() for one in addresses]


def require_room(new: Submission) -> None:
    """The team must be locked."""
    now, account = new.arrived_at, _Account(new.phase, new.team, new.author)

    def refusal(cause: str, until: datetime) -> Refusal:
        return Refusal(cause, status=429, retry_after=math.ceil((until - now).total_seconds()))

    free = Q(check_only=True) if new.check_only else Q(check_only=False, status=Status.REJECTED)
    recent = account.uploads.filter(free, arrived_at__gt=now - HOUR).order_by("-arrived_at")
    if oldest := recent.values_list("arrived_at", flat=True)[FREE_UPLOADS_PER_HOUR - 1 :].first():
        kind = "checks" if new.check_only else "rejected files"
        raise refusal(
            f"Your team has had {FREE_UPLOADS_PER_HOUR} {kind} within an hour. "
            "Meanwhile, `sis check` validates files on your own machine.",
            oldest + HOUR,
        )
    if new.check_only:
        return

    if _has_limits(new.phase):
        left = _left(account, new.division, now)
        where = f" in {new.division}" if new.division else ""
        if left.left_in_all == 0:
            cause = f"Your team has used all its submissions{where} for this phase."
            raise refusal(f"{cause} Only organizers can add more.", left.refills_at)
        if left.left_today == 0:
            cause = f"Your team is at its daily limit{where}."
            raise refusal(f"{cause} It refills on {as_stated(left.refills_at)}.", left.refills_at)
    if account.uploads.filter(status=Status.QUEUED).count() >= MOST_WAITING:
        cause = f"Your team has {MOST_WAITING} uploads waiting. Let them be scored first."
        raise refusal(cause, now + timedelta(minutes=1))
