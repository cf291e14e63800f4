"""When a phase takes submissions, and when its private sequences are revealed."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Phase, Status, Team

ANYWHERE_ON_EARTH = -12 * 60


def deadline(phase: Phase, team: Team | None) -> datetime | None:
    """The team's deadline. A grant can only make it later, and only until the reveal."""
    if phase.closes is None or team is None or (phase.private_sequences and phase.revealed):
        return phase.closes
    granted = phase.grants.filter(team=team).values_list("closes", flat=True)
    latest = max([phase.closes, *filter(None, granted)])
    return min(latest, phase.reveal) if phase.reveal and phase.private_sequences else latest


def state(
    phase: Phase, now: datetime, team: Team | None = None
) -> Literal["upcoming", "open", "closed"]:
    """The deadline's own second is still in time: 23:59:59 means until midnight."""
    if phase.opens and now < phase.opens:
        return "upcoming"
    if phase.private_sequences and is_revealed(phase, now):
        return "closed"  # or a team could tune to scores that were meant to be private
    closes = deadline(phase, team)
    return "closed" if closes and now.replace(microsecond=0) > closes else "open"


def is_revealed(phase: Phase, now: datetime | None = None) -> bool:
    return phase.revealed or bool(phase.reveal and phase.reveal <= (now or datetime.now(UTC)))


def has_ended(phase: Phase) -> bool:
    """Whether it is revealed or, if it has no private sequences, closed to all."""
    if phase.private_sequences:
        return is_revealed(phase)
    now = datetime.now(UTC)
    return state(phase, now) == "closed" and not phase.grants.filter(closes__gte=now).exists()


def is_final(phase: Phase) -> bool:
    """Whether it has ended, and nothing that could change its ranking is still being scored."""
    if phase.next_ground_truth_id or not has_ended(phase):
        return False
    entered = phase.submissions.filter(check_only=False, team__is_reference=False)
    return not entered.filter(status__in=(Status.QUEUED, Status.RUNNING)).exists()


def reveal(phase: Phase) -> None:
    phase.revealed = True
    phase.save(update_fields=["revealed"])


def current(phases: list[Phase]) -> Phase | None:
    """The one that a visitor most likely wants: the first open one, or else the last closed."""
    now = datetime.now(UTC)
    begun = [phase for phase in phases if state(phase, now) != "upcoming"]
    still_open = [phase for phase in begun if state(phase, now) == "open"]
    return next(iter(still_open + begun[::-1] + phases), None)


def require_open(phase: Phase, team: Team | None, now: datetime) -> None:
    found = state(phase, now, team)
    if found == "upcoming" and phase.opens:
        raise Refusal(f"This phase opens on {as_stated(phase.opens, phase.utc_offset)}.")
    if found == "closed":
        closes = deadline(phase, team)
        passed = closes and closes < now and f"on {as_stated(closes, phase.utc_offset)}"
        raise Refusal(f"This phase closed {passed or 'when its final leaderboard was revealed'}.")


def in_zone(time: datetime, utc_offset: int) -> datetime:
    return time.astimezone(timezone(timedelta(minutes=utc_offset)))


def as_stated(time: datetime, utc_offset: int = 0) -> str:
    local = in_zone(time, utc_offset)
    zone = "AoE (UTC-12)" if utc_offset == ANYWHERE_ON_EARTH else local.tzname()
    return f"{local.day} {local:%b %Y, %H:%M} {zone}"
