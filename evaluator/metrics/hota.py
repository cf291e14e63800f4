"""HOTA: Luiten et al., "HOTA: A Higher Order Metric for Evaluating Multi-Object Tracking"."""

import numpy as np

from evaluator.geometry.intersections import EPSILON
from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics.family import Family, Metric
from evaluator.metrics.matching import match_frames
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

THRESHOLDS = np.arange(0.05, 0.99, 0.05)
METRICS = {
    "HOTA": Metric(
        "The geometric mean of detection (DetA) and association (AssA), averaged over 19 IoU "
        "thresholds."
    ),
    "DetA": Metric(
        "Matches, as a share of matches, misses and false masks.", gloss="finding and outlining"
    ),
    "AssA": Metric("How well the tracks of matched masks agree.", gloss="keeping identities"),
    "DetRe": Metric("The share of true masks that are found."),
    "DetPr": Metric("The share of predicted masks that are true."),
    "AssRe": Metric("How far an object stays with one track."),
    "AssPr": Metric("How far a track stays with one object."),
    "LocA": Metric("The mean IoU of the matches."),
}


def tally(overlaps: Overlaps) -> Array:
    """For each threshold: TP, FN, FP, and the sums over TPs of IoU, AssA, AssRe and AssPr."""
    matched = matches(overlaps)
    return _tally(
        overlaps.links[matched], overlaps.iou[matched],
        overlaps.truth_lengths[overlaps.link_truths], overlaps.track_lengths[overlaps.link_tracks],
        overlaps.truth_count, overlaps.predicted_count,
    )  # fmt: skip


def matches(overlaps: Overlaps) -> Array:
    """Marks the matched pairs, which are the same at every threshold."""
    return match_frames(overlaps, _scores(overlaps), exact_scores=lambda: _scores(overlaps, True))


def _values(total: Array) -> Array:
    """Each rate is the mean over the thresholds."""
    rows = np.ascontiguousarray(curves(total).swapaxes(1, -1))  # so that a stack rounds alike
    means: Array = rows.sum(axis=-1) / len(THRESHOLDS)
    return means


FAMILY = Family(METRICS, tally, (len(THRESHOLDS), 7), _values)


def curves(total: Array) -> Array:
    """The `METRICS` by threshold and, for a stack of totals, by total."""
    columns = total.T
    found, missed, false, iou_sum = columns[:4]
    det_a, det_re, det_pr = found / np.maximum(1, found + np.array([missed + false, missed, false]))
    ass_a, ass_re, ass_pr = columns[4:] / np.maximum(1, found)
    loc_a = np.maximum(iou_sum, 1e-10) / np.maximum(found, 1e-10)  # 1 where nothing is found
    return np.array([np.sqrt(det_a * ass_a), det_a, ass_a, det_re, det_pr, ass_re, ass_pr, loc_a])


def _scores(overlaps: Overlaps, is_exact: bool = False) -> Array:
    """Each pair's IoU, weighted by how well its two tracks agree in the whole sequence."""
    iou, truths, predictions = overlaps.iou, overlaps.truth_masks, overlaps.predicted_masks
    by_truth, by_prediction = np.bincount(truths, iou), np.bincount(predictions, iou)
    if is_exact:
        _round_like_trackeval(overlaps, by_truth, by_prediction)
    shares = iou / (by_prediction[predictions] + by_truth[truths] - iou)
    soft_matches = np.bincount(overlaps.links, shares)
    truth_lengths = overlaps.truth_lengths[overlaps.link_truths]
    track_lengths = overlaps.track_lengths[overlaps.link_tracks]
    alignment = soft_matches / (truth_lengths + track_lengths - soft_matches)
    scores: Array = alignment[overlaps.links] * iou
    return scores


def _round_like_trackeval(overlaps: Overlaps, by_truth: Array, by_prediction: Array) -> None:
    """The last bit of these sums can decide a tie.

    TrackEval sums the lines of a matrix, which is column-major for masks and row-major for boxes.
    NumPy adds a contiguous line of eight or more in another order than left to right, which
    matters from three nonzero terms on.
    """
    steps = overlaps.steps
    if (steps[:, 1:4:2] - steps[:, 0:3:2]).max(initial=0) < 8:
        return
    truth_begins, truth_ends, begins, ends, pair_begins, pair_ends = steps.T
    step = np.repeat(np.arange(len(steps)), pair_ends - pair_begins)
    heights, widths = (truth_ends - truth_begins)[step], (ends - begins)[step]
    truths, predictions = overlaps.truth_masks, overlaps.predicted_masks
    by_row = overlaps.truth.are_boxes
    for sums, lines, positions, lengths in (
        (
            by_prediction,
            predictions,
            truths - truth_begins[step],
            heights * ((widths == 1) | (not by_row)),
        ),
        (by_truth, truths, predictions - begins[step], widths * ((heights == 1) | by_row)),
    ):
        affected = np.flatnonzero((lengths >= 8) & (np.bincount(lines)[lines] >= 3))
        for length in np.unique(lengths[affected]):
            pairs = affected[lengths[affected] == length]
            chosen, rows = np.unique(lines[pairs], return_inverse=True)
            dense = np.zeros((len(chosen), length))
            dense[rows, positions[pairs]] = overlaps.iou[pairs]
            sums[chosen] = dense.sum(axis=1)


@kernel
def _tally(
    links: Array, iou: Array, truth_lengths: Array, track_lengths: Array,
    truth_count: int, predicted_count: int,
) -> Array:  # fmt: skip
    total = np.zeros((len(THRESHOLDS), 7))
    matches = np.zeros(len(truth_lengths), np.int64)
    for level in range(len(THRESHOLDS)):
        found, iou_sum = 0, 0.0
        for pair in range(len(links)):
            if iou[pair] >= THRESHOLDS[level] - EPSILON:
                matches[links[pair]] += 1
                found += 1
                iou_sum += iou[pair]
        row = total[level]
        row[0], row[1], row[2] = found, truth_count - found, predicted_count - found
        row[3] = iou_sum
        for link in range(len(matches)):
            count = matches[link]
            if count:
                row[4] += count * count / (truth_lengths[link] + track_lengths[link] - count)
                row[5] += count * count / truth_lengths[link]
                row[6] += count * count / track_lengths[link]
                matches[link] = 0
    return total
