"""How firm a leaderboard's scores and ranks are, on the sequences that it shows.

Workers resample the entries, and visitors only read that.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import F, QuerySet

from evaluator import Report
from evaluator.protocols import Columns
from evaluator.reports import bootstrap
from sischallenge.challenges.domain.leaderboards import totals
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing
from sischallenge.challenges.models import Phase, Resampling, Result

MOST_KEPT = 5000
AT_ONCE = 5  # entries, after which a worker looks for uploads again

_kept: dict[object, bootstrap.Resampled] = {}  # so that a new entry costs one read, not all


class Certainty(NamedTuple):
    intervals: dict[str, tuple[float, float]]
    place: bootstrap.Place | None  # none for a reference entry, or while others are not resampled
    is_level_with_next: bool  # whether the next row, a reference too, cannot be told from it


class Source(NamedTuple):
    """What scores rest on."""

    truth: int | None
    protocol: str
    sequences: list[str]
    columns: Columns

    @property
    def key(self) -> str:
        return totals.key_of([*self.sequences, self.columns.ranked_by])

    def reports(self, submissions: Iterable[int]) -> Iterator[tuple[Result, Report]]:
        results = Result.objects.filter(submission__in=submissions, ground_truth=self.truth)
        for result in results.only("submission", "packed_tallies").iterator(totals.BATCH):
            report = totals.report_on(result, self.sequences, self.protocol)
            report.columns = self.columns
            yield result, report

    def resamplings(self) -> QuerySet[Resampling]:
        return Resampling.objects.filter(result__ground_truth=self.truth, key=self.key)

    def resample(self, submissions: Iterable[int], most: int | None = None) -> int:
        """Stores what these submissions lack, and returns for how many."""
        done = set(self.resamplings().values_list("result__submission", flat=True))
        made = [
            Resampling(
                result=result, key=self.key, figures=vars(one) | {"draws": one.draws.tolist()}
            )
            for result, report in self.reports([n for n in submissions if n not in done][:most])
            if (one := bootstrap.resample(report))
        ]
        return len(Resampling.objects.bulk_create(made, ignore_conflicts=True))


def reports(board: Leaderboard, rows: Iterable[Standing]) -> dict[Standing, Report]:
    by_number = {board.submissions[row]: row for row in rows}
    return {
        by_number[one.submission_id]: report for one, report in _source(board).reports(by_number)
    }


def are_offered(board: Leaderboard) -> bool:
    """Not for one class, where they would hint at the sequences that hold it."""
    return board.by_sequence and len(board.sequences) > 1 and not board.class_name


def of(board: Leaderboard) -> dict[Standing, Certainty]:
    """For the rows that are resampled by now. Ranks count within a division."""
    if not are_offered(board):
        return {}
    if board.is_preview:  # which is for organizers, and which no worker prepares
        _source(board).resample(board.submissions.values())
    known, found = _resampled(board), dict[Standing, Certainty]()
    for table in board.tables:
        rows = tuple((row, known[row]) for row in table.rows if row in known)
        found |= _of_table(rows, len(rows) == len(table.rows))
    return found


def due() -> QuerySet[Phase]:
    """The phases whose entries may have changed since they were resampled."""
    return Phase.objects.exclude(resampled=F("revision"))


def resample_some(phase: Phase) -> None:
    basis = phase.ranked_on
    if basis.get("ground_truth") == phase.ground_truth_id and len(basis.get("show", [])) > 1:
        columns = phase.columns.led_by(basis["ranked_by"])
        source = Source(basis["ground_truth"], basis["protocol"], basis["show"], columns)
        if source.resample(phase.entries.values_list("submission", flat=True), AT_ONCE) == AT_ONCE:
            return
    Phase.objects.filter(pk=phase.pk).update(resampled=phase.revision)


def _source(board: Leaderboard) -> Source:
    return Source(board.ground_truth, board.protocol or "", board.sequences, board.columns)


def _resampled(board: Leaderboard) -> dict[Standing, bootstrap.Resampled]:
    source = _source(board)
    shared = source.truth, source.key
    keys = {row: (board.submissions[row], shared, board.score(row)) for row in board.rows}
    known = {row: one for row, key in keys.items() if (one := _kept.get(key))}
    if new := {board.submissions[row]: row for row in board.rows if row not in known}:
        if len(_kept) > MOST_KEPT:
            _kept.clear()
        stored = source.resamplings().filter(result__submission__in=new)
        for number, figures in stored.values_list("result__submission", "figures"):
            one = bootstrap.Resampled(**figures | {"draws": np.array(figures["draws"])})
            known[new[number]] = _kept[keys[new[number]]] = one
    return known


@lru_cache(maxsize=32)
def _of_table(
    rows: tuple[tuple[Standing, bootstrap.Resampled], ...], are_all: bool
) -> dict[Standing, Certainty]:
    ranked = {row: one for row, one in rows if row.rank and are_all}
    places = dict(zip(ranked, bootstrap.places(list(ranked.values())), strict=True))
    ahead = bootstrap.are_ahead([one for _, one in rows]).diagonal(1).tolist() if rows else []
    level = [are_all and not is_ahead for is_ahead in ahead]
    return {
        row: Certainty(one.intervals, places.get(row), is_level)
        for (row, one), is_level in zip(rows, [*level, False], strict=False)
    }
