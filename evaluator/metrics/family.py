"""What a family of metrics must know."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.support.arrays import Array


class Metric(NamedTuple):
    meaning: str
    is_rate: bool = True  # or else a count
    higher_is_better: bool = True
    lowest: float = 0.0
    gloss: str = ""  # a few words for a chart's axis


def count(meaning: str, higher_is_better: bool = False) -> Metric:
    return Metric(meaning, False, higher_is_better)


@dataclass(frozen=True)
class Family:
    """Metrics that share a tally. If tallies do not add up, override the methods."""

    metrics: dict[str, Metric]
    tally: Callable[[Overlaps], Array]  # what it keeps of one class in one sequence
    shape: tuple[int, ...] = ()  # of a tally
    values: Callable[[Array], Any] = list  # the metrics in order, of a sum or a stack of sums

    def scores(self, tallies: list[Array]) -> dict[str, float]:
        total = sum(tallies[1:], tallies[0]) if tallies else np.zeros(self.shape)
        pairs = zip(self.metrics.items(), self.values(total), strict=True)
        return {name: float(value) if one.is_rate else int(value) for (name, one), value in pairs}

    def each(self, tallies: list[Array]) -> list[dict[str, float]]:
        """The scores of each tally on its own."""
        pairs = zip(self.metrics.values(), self.values(np.array(tallies)), strict=True)
        columns = [np.asarray(one, float if kind.is_rate else int).tolist() for kind, one in pairs]
        return [dict(zip(self.metrics, row, strict=True)) for row in zip(*columns, strict=True)]

    def weighted(self, tallies: list[Array], weights: Array) -> dict[str, Array]:
        """The scores for each row of `weights`, which says how often each tally counts."""
        totals = np.tensordot(weights, np.reshape(tallies, (-1, *self.shape)), 1)
        return dict(zip(self.metrics, self.values(totals), strict=True))

    def by_object(self, tally: Array) -> dict[str, dict[str, float]]:
        """The scores of each true object, if it keeps those."""
        return {}


def columns_of(total: Array) -> Any:
    """Plain numbers for one total, since they are quicker, and arrays for a stack."""
    return total.tolist() if total.ndim == 1 else total.T


def share(part: Any, whole: Any) -> Any:
    """A ratio of numbers or of arrays. As in TrackEval, a whole of 0 counts as 1."""
    return part / (whole + (whole == 0))
