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
from evaluator.reports.report import Report
from evaluator.reports.table import MAIN_RATES
from evaluator.support.arrays import Array

DRAWS = 1000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Resampled:
    """One submission."""

    sequences: int
    hota: float
    draws: Array  # its HOTA in each
    intervals: dict[str, tuple[float, float]]  # by metric


class Place(NamedTuple):
    """One submission among others."""

    best_rank: int
    worst_rank: int
    ahead_of_next: bool  # beyond chance; true for the last
    share_first: float  # of the draws


def resample(report: Report) -> Resampled | None:
    """None for a single sequence, which tells nothing of any other."""
    count = len(report.by_sequence)
    if count < 2:
        return None
    drawn = combine(report, _weights(count))
    intervals = {}
    for name in MAIN_RATES:
        score, margin = report.combined[name], _margin(count) * float(drawn[name].std())
        lowest = -np.inf if name == "MOTA" else 0.0
        intervals[name] = max(score - margin, lowest), min(score + margin, 1.0)
    return Resampled(count, report.combined["HOTA"], drawn["HOTA"], intervals)


def places(submissions: Sequence[Resampled]) -> list[Place]:
    """For submissions on the same sequences, best first.

    A rank's range leaves out the places of those that are better or worse beyond chance.
    """
    if not submissions:
        return []
    count, scores = len(submissions), np.array([one.hota for one in submissions])
    draws = np.array([one.draws for one in submissions])
    deviations = draws - draws.mean(axis=1, keepdims=True)
    covariances = deviations @ deviations.T / DRAWS
    variances = np.add.outer(covariances.diagonal(), covariances.diagonal()) - 2 * covariances
    leads = np.subtract.outer(scores, scores)
    ahead = (leads > 1e-12) & (leads**2 > _margin(submissions[0].sequences) ** 2 * variances)
    wins = draws == draws.max(axis=0)
    columns = (
        1 + ahead.sum(axis=0),
        count - ahead.sum(axis=1),
        np.append(ahead.diagonal(1), True),
        (wins / wins.sum(axis=0)).mean(axis=1),
    )
    return [Place(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def combine(report: Report, weights: Array) -> dict[str, Array]:
    """The rates of `report.combined` for each row of `weights`, which counts each sequence."""
    columns = {sequence: number for number, sequence in enumerate(report.by_sequence)}

    def totals(tallies: Mapping[str, metrics.Tally]) -> metrics.Tally:
        own = weights[:, [columns[sequence] for sequence in tallies]]
        return {
            family: np.tensordot(own, np.array([one[family] for one in tallies.values()]), 1)
            for family in metrics.FAMILIES
        }

    pooled = {name: metrics.total(own.values()) for name, own in report.by_sequence.items()}
    rates = metrics.rates(totals(pooled))
    if len(report.by_class) < 2:
        return {name: rates[name] for name in MAIN_RATES}
    sums, classes = np.zeros((len(MAIN_RATES), len(weights))), np.zeros(len(weights))
    for own in report.by_class.values():
        if any(map(metrics.true_masks, own.values())):
            drawn = totals(own)
            of_class, present = metrics.rates(drawn), metrics.true_masks(drawn) > 0
            sums += present * np.array([of_class[name] for name in MAIN_RATES])
            classes += present
    means = zip(MAIN_RATES, sums / np.maximum(classes, 1), strict=True)
    return {name: np.where(classes > 0, mean, rates[name]) for name, mean in means}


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
