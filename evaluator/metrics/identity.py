"""Identity: Ristani et al., "Performance Measures and a Data Set for Multi-Target Tracking"."""

from typing import Any

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics.family import Family, Metric, columns_of, count, share
from evaluator.metrics.matching import best_total
from evaluator.support.arrays import Array

THRESHOLD = 0.5
METRICS = {
    "IDF1": Metric(
        "The F1 score of masks that carry the right identity, once whole tracks are paired with "
        "objects."
    ),
    "IDR": Metric("The share of true masks that have the right identity."),
    "IDP": Metric("The share of predicted masks that have the right identity."),
    "IDTP": count("Masks with the right identity.", higher_is_better=True),
    "IDFN": count("True masks without it."),
    "IDFP": count("Predicted masks without it."),
}


def tally(overlaps: Overlaps) -> Array:
    """IDTP, IDFN and IDFP, under the best one-to-one matching of whole tracks."""
    shared_frames = np.bincount(
        overlaps.links[overlaps.iou >= THRESHOLD], minlength=len(overlaps.link_truths)
    )
    shape = len(overlaps.truth_lengths), len(overlaps.track_lengths)
    found = best_total(overlaps.link_truths, overlaps.link_tracks, shared_frames, shape)
    return np.array([found, overlaps.truth_count - found, overlaps.predicted_count - found])


def _values(total: Array) -> list[Any]:
    found, missed, false = counts = columns_of(total)
    return [
        *(share(found, found + rest) for rest in ((false + missed) / 2, missed, false)),
        *counts,
    ]


FAMILY = Family(METRICS, tally, (3,), _values)
