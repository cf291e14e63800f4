"""MOTChallenge's first step: predictions that follow a distractor count neither way."""

import numpy as np

from evaluator.geometry.intersections import EPSILON
from evaluator.geometry.overlaps import Overlaps, find_overlaps
from evaluator.geometry.rows import UNSCORED
from evaluator.geometry.tracks import Tracks
from evaluator.metrics.matching import match_frames
from evaluator.support.arrays import Array

THRESHOLD = 0.5


def without_distracted(predicted: Tracks, truth: Tracks, classes: tuple[int, ...]) -> Tracks:
    """`truth` has every box, scored or not. Only frames where it can matter are matched."""
    codes = UNSCORED - np.array(classes)
    near = find_overlaps(truth.where(np.isin(truth.categories, codes)), predicted)
    frames = predicted.frames[near.predicted_masks[_scores(near) > 0]]
    is_doubtful = np.isin(predicted.frames, frames)
    found = find_overlaps(truth.where(np.isin(truth.frames, frames)), predicted.where(is_doubtful))
    matched = match_frames(found, _scores(found))
    matched &= np.isin(found.truth.categories[found.truth_masks], codes)
    keep = np.ones(len(predicted), bool)
    keep[np.flatnonzero(is_doubtful)[found.predicted_masks[matched]]] = False
    return predicted.where(keep)


def _scores(overlaps: Overlaps) -> Array:
    return np.where(overlaps.iou >= THRESHOLD - EPSILON, overlaps.iou, 0.0)
