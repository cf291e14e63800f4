"""Each time that a phase's best score rose."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard
from sischallenge.challenges.models import Phase

Records = tuple[tuple[datetime, float], ...]


def records(phase: Phase, board: Leaderboard) -> Records:
    """The times and scores of the records. With no public sequence, only entries count."""
    if board.is_updating or not phase.ranked_on.get("choose_by"):
        return _rising((row.submitted_at, board.score(row)) for row in board.entries)
    only = board.divisions[0].slug if len(board.divisions) == 1 else None
    return _stored_records(phase, only, phase.revision)


@lru_cache(maxsize=32)
def _stored_records(phase: Phase, division: str | None, revision: object) -> Records:
    return _rising(entries.history(phase, division))


def _rising(scores: Iterable[tuple[datetime, float]]) -> Records:
    rising: list[tuple[datetime, float]] = []
    for time, score in sorted(scores):
        if not rising or score > rising[-1][1]:
            rising.append((time, score))
    return tuple(rising)
