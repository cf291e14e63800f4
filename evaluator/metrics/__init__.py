"""Metric families.

Each has `tally`, whose results add up over sequences, and `scores`, which reads such a sum.
`rates` reads a stack of sums at once, for the bootstrap.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics import clear, hota, identity
from evaluator.support.arrays import Array

FAMILIES = {"hota": hota, "clear": clear, "identity": identity}

Tally = dict[str, Array]  # by family
Scores = dict[str, float]  # rates are floats, counts are ints

NOTHING: Tally = {
    "hota": np.zeros((len(hota.THRESHOLDS), 7)),
    "clear": np.zeros(len(clear.COUNTS) + 1),
    "identity": np.zeros(3, int),
}


def tally(overlaps: Overlaps) -> Tally:
    return {name: family.tally(overlaps) for name, family in FAMILIES.items()}


def total(tallies: Iterable[Tally]) -> Tally:
    sums = NOTHING
    for one in tallies:
        sums = one if sums is NOTHING else {name: sums[name] + one[name] for name in FAMILIES}
    return sums


def true_masks(one: Tally) -> Any:
    """Of a tally, or of each in a stack."""
    counts = one["identity"].T
    return counts[0] + counts[1]


def is_empty(one: Tally) -> bool:
    """Whether there is no mask, true or predicted."""
    return not any(one["identity"].tolist())


def sequence_scores(one: Tally) -> Scores:
    # TrackEval's rule for a sequence with nothing to find. It has none for a sum of them.
    return scores(one) | ({} if true_masks(one) else {"MOTA": 0.0, "sMOTA": 0.0})


def scores(sums: Tally) -> Scores:
    by_family = (family.scores(sums[name]) for name, family in FAMILIES.items())
    return {name: value for one in by_family for name, value in one.items()}


def rates(totals: Tally) -> dict[str, Array]:
    by_family = (family.rates(totals[name]) for name, family in FAMILIES.items())
    return {name: values for one in by_family for name, values in one.items()}
