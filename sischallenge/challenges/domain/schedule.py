"""When a phase takes submissions."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Phase

ANYWHERE_ON_EARTH = -12 * 60


def state(phase: Phase, now: datetime) -> Literal["upcoming", "open", "closed"]:
    """The deadline's own second is still in time: 23:59:59 means until midnight."""
    if phase.opens and now < phase.opens:
        return "upcoming"
    if phase.closes and now.replace(microsecond=0) > phase.closes:
        return "closed"
    return "open"


def current(phases: list[Phase]) -> Phase | None:
    """The one that a visitor most likely wants: the first open one, or else the last closed."""
    now = datetime.now(UTC)
    begun = [phase for phase in phases if state(phase, now) != "upcoming"]
    still_open = [phase for phase in begun if state(phase, now) == "open"]
    return next(iter(still_open + begun[::-1] + phases), None)


def require_open(phase: Phase, now: datetime) -> None:
    if state(phase, now) == "upcoming" and phase.opens:
        raise Refusal(f"This phase opens on {as_stated(phase.opens, phase.utc_offset)}.")
    if state(phase, now) == "closed" and phase.closes:
        raise Refusal(f"This phase closed on {as_stated(phase.closes, phase.utc_offset)}.")


def in_zone(time: datetime, utc_offset: int) -> datetime:
    return time.astimezone(timezone(timedelta(minutes=utc_offset)))


def as_stated(time: datetime, utc_offset: int = 0) -> str:
    local = in_zone(time, utc_offset)
    zone = "AoE (UTC-12)" if utc_offset == ANYWHERE_ON_EARTH else local.tzname()
    return f"{local.day} {local:%b %Y, %H:%M} {zone}"
