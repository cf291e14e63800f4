"""Identity: Ristani et al., "Performance Measures and a Data Set for Multi-Target Tracking"."""

from typing import Any

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics.matching import best_total
from evaluator.metrics.shares import share
from evaluator.support.arrays import Array

THRESHOLD = 0.5


def tally(overlaps: Overlaps) -> Array:
    """IDTP, IDFN and IDFP, under the best one-to-one matching of whole tracks."""
    shared_frames = np.bincount(
        overlaps.links[overlaps.iou >= THRESHOLD], minlength=len(overlaps.link_truths)
    )
    shape = len(overlaps.truth_lengths), len(overlaps.track_lengths)
    found = best_total(overlaps.link_truths, overlaps.link_tracks, shared_frames, shape)
    return np.array([found, overlaps.truth_count - found, overlaps.predicted_count - found])


def scores(total: Array) -> dict[str, float]:
    found, missed, false = total.tolist()
    return _rates(found, missed, false) | {"IDTP": found, "IDFN": missed, "IDFP": false}


def rates(totals: Array) -> dict[str, Array]:
    return _rates(*totals.T)


def _rates(found: Any, missed: Any, false: Any) -> dict[str, Any]:
    return {
        "IDF1": share(found, found + (false + missed) / 2),
        "IDR": share(found, found + missed),
        "IDP": share(found, found + false),
    }
