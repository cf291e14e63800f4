"""How far scores and ranks depend on which sequences happened to be chosen.

Sequences are drawn with replacement, the same ones for every submission, and each draw is
combined from the tallies as the metrics prescribe. Percentile intervals are far too narrow for a
handful of sequences, so an interval is Student's t around the score, with the bootstrap's spread.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evaluator import metrics
from evaluator.protocols import PROTOCOLS
from evaluator.reports.report import Report
from evaluator.support.arrays import Array

DRAWS = 1000
CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Resampled:
    """One submission's scores under the bootstrap."""

    margin: float  # half an interval, in standard deviations
    score: float  # of the metric that ranks
    draws: Array  # that score in each
    intervals: dict[str, tuple[float, float]]  # by metric


class Place(NamedTuple):
    """One submission among others."""

    best_rank: int
    worst_rank: int
    share_first: float  # of the draws


class Verdict(NamedTuple):
    score: float
    interval: tuple[float, float]
    differs_from_best: bool
    is_best: bool

    def __str__(self) -> str:
        if self.is_best:
            return "the best"
        return "worse than the best" if self.differs_from_best else "cannot be told from the best"


def resample(report: Report) -> Resampled | None:
    """The bootstrap of a report, or None for a single sequence, which tells of no other."""
    count = len(report.by_sequence)
    if count < 2:
        return None
    drawn = report.weighted(_weights(count))
    intervals, kinds = {}, metrics.described(PROTOCOLS[report.protocol].families)
    for name in drawn:
        score, margin = report.combined[name], _margin(count) * float(drawn[name].std())
        intervals[name] = max(score - margin, kinds[name].lowest), min(score + margin, 1.0)
    name = report.columns.ranked_by
    return Resampled(_margin(count), report.combined[name], drawn[name], intervals)


def are_ahead(submissions: Sequence[Resampled]) -> Array:
    """The paired test: whether each row's submission is better than each column's beyond chance."""
    scores = np.array([one.score for one in submissions])
    draws = np.array([one.draws for one in submissions])
    deviations = draws - draws.mean(axis=1, keepdims=True)
    covariances = deviations @ deviations.T / DRAWS
    variances = np.add.outer(covariances.diagonal(), covariances.diagonal()) - 2 * covariances
    leads = np.subtract.outer(scores, scores)
    ahead: Array = (leads > 1e-12) & (leads**2 > submissions[0].margin ** 2 * variances)
    return ahead


def against_the_best(reports: Mapping[str, Report]) -> dict[str, Verdict]:
    """By name, the best first. One sequence gives none."""
    found = {name: one for name, report in reports.items() if (one := resample(report))}
    names = sorted(found, key=lambda name: -found[name].score)
    if len(names) < 2:
        return {}
    behind = are_ahead([found[name] for name in names])[0].tolist()
    metric = reports[names[0]].columns.ranked_by
    return {
        name: Verdict(found[name].score, found[name].intervals[metric], is_behind, name == names[0])
        for name, is_behind in zip(names, behind, strict=True)
    }


def places(submissions: Sequence[Resampled]) -> list[Place]:
    """For submissions on the same sequences, best first.

    A rank's range leaves out the places of those that are better or worse beyond chance.
    """
    if not submissions:
        return []
    count, ahead = len(submissions), are_ahead(submissions)
    draws = np.array([one.draws for one in submissions])
    wins = draws == draws.max(axis=0)
    columns = (
        1 + ahead.sum(axis=0),
        count - ahead.sum(axis=1),
        (wins / wins.sum(axis=0)).mean(axis=1),
    )
    return [Place(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


@lru_cache(maxsize=8)
def _weights(sequences: int) -> Array:
    random = np.random.default_rng(0)  # so that a page says the same on every visit
    return random.multinomial(sequences, np.full(sequences, 1 / sequences), DRAWS).astype(float)


@lru_cache(maxsize=8)
def _margin(sequences: int) -> float:
    """In bootstrap standard deviations, which divide by n where they should by n - 1."""
    from scipy.special import stdtrit

    quantile = stdtrit(sequences - 1, (1 + CONFIDENCE) / 2)
    return float(quantile * np.sqrt(sequences / (sequences - 1)))
