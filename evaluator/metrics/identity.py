"""Identity: Ristani et al., "Performance Measures and a Data Set for Multi-Target Tracking"."""

import numpy as np

from evaluator.jit import Array
from evaluator.matching import best_total
from evaluator.overlaps import Overlaps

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
    return {
        "IDF1": found / max(1, found + (false + missed) / 2),
        "IDR": found / max(1, found + missed),
        "IDP": found / max(1, found + false),
        "IDTP": found,
        "IDFN": missed,
        "IDFP": false,
    }
