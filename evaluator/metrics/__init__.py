"""Metric families: a module for each, and the matching that they share."""

from collections.abc import Iterable

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics import clear, hota, identity
from evaluator.metrics.family import Metric
from evaluator.support.arrays import Array

FAMILIES = {"hota": hota.FAMILY, "clear": clear.FAMILY, "identity": identity.FAMILY}
MASKS = "masks"  # in a tally, beside the families: how many true and predicted masks it is of

Tally = dict[str, Array]  # by family
Scores = dict[str, float]  # rates are floats, counts are ints


def tally(overlaps: Overlaps, families: Iterable[str]) -> Tally:
    masks = np.array([overlaps.truth_count, overlaps.predicted_count])
    return {MASKS: masks} | {name: FAMILIES[name].tally(overlaps) for name in families}


def described(families: Iterable[str]) -> dict[str, Metric]:
    return {name: one for family in families for name, one in FAMILIES[family].metrics.items()}
