"""How firm a leaderboard's scores and ranks are, on the sequences that it shows."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from evaluator import Report
from evaluator.reports import bootstrap
from sischallenge.challenges.domain.leaderboards import totals
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing
from sischallenge.challenges.models import Result

Source = tuple[int | None, str, tuple[str, ...]]  # ground truth, protocol and sequences

MOST_KEPT = 5000

_kept: dict[object, bootstrap.Resampled] = {}  # so that a new entry costs one resampling, not all


class Certainty(NamedTuple):
    intervals: dict[str, tuple[float, float]]
    place: bootstrap.Place | None  # a reference entry has none


def reports(board: Leaderboard, rows: Iterable[Standing]) -> dict[Standing, Report]:
    return _reports({board.submissions[row]: row for row in rows}, _source(board))


def of(board: Leaderboard) -> dict[Standing, Certainty]:
    """Ranks count within a division. Empty if there are not two sequences to draw from."""
    found: dict[Standing, Certainty] = {}
    for table in board.tables if board.by_sequence and len(board.sequences) > 1 else []:
        rows = tuple((board.submissions[row], row) for row in table.rows)
        found |= _of_table(rows, _source(board))
    return found


def _source(board: Leaderboard) -> Source:
    return board.ground_truth, board.protocol or "", tuple(board.sequences)


@lru_cache(maxsize=32)
def _of_table(rows: tuple[tuple[int, Standing], ...], source: Source) -> dict[Standing, Certainty]:
    keys = {row: (number, source, *row.scores.values()) for number, row in rows}
    resampled = {row: _kept.get(key) for row, key in keys.items()}
    new = {number: row for number, row in rows if not resampled[row]}
    for row, report in _reports(new, source).items():
        resampled[row] = bootstrap.resample(report)
    known = {row: one for row, one in resampled.items() if one}
    if len(_kept) > MOST_KEPT:
        _kept.clear()
    _kept.update({keys[row]: one for row, one in known.items()})
    ranked = [row for row in known if row.rank]
    places = dict(zip(ranked, bootstrap.places([known[row] for row in ranked]), strict=True))
    return {row: Certainty(one.intervals, places.get(row)) for row, one in known.items()}


def _reports(rows: dict[int, Standing], source: Source) -> dict[Standing, Report]:
    truth, protocol, sequences = source
    results = Result.objects.filter(submission__in=rows, ground_truth=truth).only(
        "submission", "tallies"
    )
    return {rows[one.submission_id]: totals.report_on(one, sequences, protocol) for one in results}
