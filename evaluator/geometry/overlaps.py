"""The sparse table of IoUs that every metric reads."""

from dataclasses import dataclass

import numpy as np

from evaluator.geometry.intersections import intersect
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

EPSILON = float(np.finfo(float).eps)  # TrackEval's slack on thresholds


@dataclass(frozen=True)
class Overlaps:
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
    steps: Array  # for each: begin and end of its true masks, its predicted masks and its pairs
    truth_masks: Array  # for each pair
    predicted_masks: Array
    shared: Array  # pixels
    iou: Array
    links: Array
    link_truths: Array  # for each link
    link_tracks: Array


def find_overlaps(truth: Tracks, predicted: Tracks) -> Overlaps:
    truth_masks, predicted_masks, shared = intersect(truth, predicted)
    truth_lengths = np.bincount(truth.ids)
    track_lengths = np.bincount(predicted.ids)
    stride = max(1, len(track_lengths))
    keys = truth.ids[truth_masks] * stride + predicted.ids[predicted_masks]
    link_keys, links = np.unique(keys, return_inverse=True)
    link_truths, link_tracks = np.divmod(link_keys, stride)
    return Overlaps(
        truth=truth,
        predicted=predicted,
        truth_lengths=truth_lengths,
        track_lengths=track_lengths,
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
