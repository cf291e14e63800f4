"""Metric families: a module for each, and the matching that they share."""

from collections.abc import Iterable

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics import ap, clear, hota, identity, jf
from evaluator.metrics.family import Metric
from evaluator.support.arrays import Array

FAMILIES = {
    "hota": hota.FAMILY,
    "clear": clear.FAMILY,
    "identity": identity.FAMILY,
    "ap": ap.FAMILY,
    "jf": jf.GIVEN,
    "jf_matched": jf.MATCHED,
}
MASKS = "masks"  # in a tally, beside the families: how many true and predicted masks it is of

Tally = dict[str, Array]  # by family
Scores = dict[str, float]  # rates are floats, counts are ints


def tally(overlaps: Overlaps, families: Iterable[str]) -> Tally:
    """Where whole tracks are scored, `MASKS` counts those, less the crowds."""
    counts = overlaps.truth_count, overlaps.predicted_count
    if (true := overlaps.truth.listing) and (predicted := overlaps.predicted.listing):
        counts = int(np.count_nonzero(~true.is_crowd)), len(predicted.ids)
    return {MASKS: np.array(counts)} | {name: FAMILIES[name].tally(overlaps) for name in families}


def rates(families: Iterable[str]) -> list[str]:
    """The metrics that can rank."""
    return [
        name for name, one in described(families).items() if one.is_rate and one.higher_is_better
    ]


def described(families: Iterable[str]) -> dict[str, Metric]:
    return {name: one for family in families for name, one in FAMILIES[family].metrics.items()}
