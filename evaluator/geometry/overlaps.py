"""The sparse table of IoUs that every metric reads."""

from typing import NamedTuple

import numpy as np

from evaluator.geometry.intersections import Intersections, intersect
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

NO_INDEX, NO_IOU, NO_STEP = np.empty(0, np.int64), np.empty(0), np.empty((0, 6), np.int64)


class Overlaps(NamedTuple):
    """One class in one sequence.

    A *pair* is a true and a predicted mask that share pixels. A *link* is a true and a predicted
    track that have a pair. A *step* is a frame with masks on both sides.
    """

    truth: Tracks
    predicted: Tracks
    truth_lengths: Array  # masks in each true track
    track_lengths: Array  # masks in each predicted track
    truth_count: int  # masks in all
    predicted_count: int
    steps: Array = NO_STEP  # begin and end of each one's true masks, predicted masks and pairs
    truth_masks: Array = NO_INDEX  # for each pair
    predicted_masks: Array = NO_INDEX
    shared: Array = NO_INDEX  # pixels
    iou: Array = NO_IOU
    links: Array = NO_INDEX
    link_truths: Array = NO_INDEX  # for each link
    link_tracks: Array = NO_INDEX


def find_overlaps(truth: Tracks, predicted: Tracks, known: Intersections | None = None) -> Overlaps:
    sides = truth, predicted, np.bincount(truth.ids), np.bincount(predicted.ids)
    if not (len(truth) and len(predicted)):  # as for most classes, where there are many
        return Overlaps(*sides, len(truth), len(predicted))
    truth_masks, predicted_masks, shared = known or intersect(truth, predicted)
    stride = len(sides[3])
    keys = truth.ids[truth_masks] * stride + predicted.ids[predicted_masks]
    link_keys, links = _distinct(keys, len(sides[2]) * stride)
    link_truths, link_tracks = np.divmod(link_keys, stride)
    return Overlaps(
        *sides,
        truth_count=len(truth),
        predicted_count=len(predicted),
        steps=_find_steps(truth.frames, predicted.frames, truth_masks),
        truth_masks=truth_masks,
        predicted_masks=predicted_masks,
        shared=shared,
        iou=shared / (truth.areas[truth_masks] + predicted.areas[predicted_masks] - shared),
        links=links,
        link_truths=link_truths,
        link_tracks=link_tracks,
    )


def with_only(overlaps: Overlaps, keep: Array) -> Overlaps:
    """The same with only these predicted masks."""
    pairs = keep[overlaps.predicted_masks]
    masks = overlaps.truth_masks[pairs], (keep.cumsum() - 1)[overlaps.predicted_masks[pairs]]
    known = Intersections(*masks, overlaps.shared[pairs])
    return find_overlaps(overlaps.truth, overlaps.predicted.where(keep), known)


def _distinct(keys: Array, bound: int) -> tuple[Array, Array]:
    """The keys that occur, and each one's place among them. Counting is quicker than sorting."""
    if bound > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs, places = np.zeros(bound, bool), np.empty(bound, np.int64)
    occurs[keys] = True
    distinct = occurs.nonzero()[0]
    places[distinct] = np.arange(len(distinct))
    return distinct, places[keys]


@kernel
def _find_steps(truth_frames: Array, predicted_frames: Array, truth_masks: Array) -> Array:
    steps = np.zeros((len(truth_frames), 6), np.int64)
    count = truth = predicted = pair = 0
    while truth < len(truth_frames):
        frame, step = truth_frames[truth], steps[count]
        while predicted < len(predicted_frames) and predicted_frames[predicted] < frame:
            predicted += 1
        step[0], step[2], step[4] = truth, predicted, pair
        while truth < len(truth_frames) and truth_frames[truth] == frame:
            truth += 1
        while predicted < len(predicted_frames) and predicted_frames[predicted] == frame:
            predicted += 1
        while pair < len(truth_masks) and truth_masks[pair] < truth:
            pair += 1
        step[1], step[3], step[5] = truth, predicted, pair
        if step[3] > step[2]:
            count += 1
    return steps[:count]
