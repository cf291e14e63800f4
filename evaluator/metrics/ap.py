"""Video AP: Yang et al., "Video Instance Segmentation".

A tally's first row begins with the number of objects. Each further row is a predicted track, the
surest first: its score, and as bits the thresholds at which it is true, and those at which it is
false. A track that takes a crowd is neither.
"""

from typing import NamedTuple

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.geometry.rows import Listing
from evaluator.geometry.tracks import Tracks
from evaluator.metrics.family import Family, Metric
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

THRESHOLDS, RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
MOST_TRACKS = 100  # of one class in one video
METRICS = {
    "AP": Metric(
        "Average precision: how well the scores put right tracks before wrong ones. It is the mean "
        "over IoUs of whole tracks from 0.5 to 0.95."
    ),
    "AP50": Metric("The average precision at an IoU of 0.5."),
    "AP75": Metric("The average precision at an IoU of 0.75."),
    "AR1": Metric("The share of objects that are found, given one track for each video and class."),
    "AR10": Metric("The same, given ten tracks."),
}


class Matching(NamedTuple):
    tally: Array
    tracks: Array  # the ids of the tally's predicted tracks
    takers: Array  # for each threshold and true track: its predicted one's place in `tracks`, or -1


def match(overlaps: Overlaps) -> Matching:
    truth, predicted = overlaps.truth.listing, overlaps.predicted.listing
    assert truth and predicted
    kept = np.argsort(-predicted.scores, kind="stable")[:MOST_TRACKS]
    rows, tracks = np.zeros((1 + len(kept), 3)), predicted.ids[kept]
    rows[0, 0], rows[1:, 0] = np.count_nonzero(~truth.is_crowd), predicted.scores[kept]
    return Matching(rows, tracks, _match(_ious(overlaps, tracks, truth), truth.is_crowd, rows))


def _ious(overlaps: Overlaps, tracks: Array, objects: Listing) -> Array:
    """A row for each of these predicted tracks, and a column for each true one."""
    ious = np.zeros((len(tracks), len(objects.ids)))
    if len(overlaps.links):
        shared = np.bincount(overlaps.links, overlaps.shared)
        united = (
            _areas(overlaps.truth)[overlaps.link_truths]
            + _areas(overlaps.predicted)[overlaps.link_tracks]
            - shared
        )
        rows, links = np.nonzero(tracks[:, None] == overlaps.link_tracks)
        ious[rows, objects.ids.searchsorted(overlaps.link_truths[links])] = (shared / united)[links]
    return ious


def _areas(tracks: Tracks) -> Array:
    return np.bincount(tracks.ids, tracks.areas)


@kernel
def _match(ious: Array, is_crowd: Array, rows: Array) -> Array:
    takers = np.full((len(THRESHOLDS), len(is_crowd)), -1)
    for level, threshold in enumerate(THRESHOLDS):
        for track in range(len(ious)):
            best, least, has_crowd = -1, threshold, False
            for other in range(len(is_crowd)):
                if is_crowd[other]:
                    has_crowd |= ious[track, other] >= threshold
                elif takers[level, other] < 0 and ious[track, other] >= least:
                    best, least = other, ious[track, other]
            if best >= 0:
                takers[level, best] = track
                rows[1 + track, 1] += 1 << level
            elif not has_crowd:
                rows[1 + track, 2] += 1 << level
    return takers


class AveragePrecision(Family):
    """Tallies are merged by score. Of equal scores, that of the earlier tally comes first."""

    def scores(self, tallies: list[Array]) -> dict[str, float]:
        values, _ = Merged(tallies).measure()
        return dict(zip(self.metrics, values[0].tolist(), strict=True))

    def each(self, tallies: list[Array]) -> list[dict[str, float]]:
        return [self.scores([one]) for one in tallies]

    def weighted(self, tallies: list[Array], weights: Array) -> dict[str, Array]:
        return dict(zip(self.metrics, Merged(tallies).measure(weights)[0].T, strict=True))


def curves(tallies: list[Array]) -> Array:
    """The precision at each of `THRESHOLDS` and `RECALLS`."""
    return Merged(tallies).measure()[1]


class Merged:
    def __init__(self, tallies: list[Array]) -> None:
        self.rows = np.concatenate([np.empty((0, 3)), *tallies])
        self.lengths = np.array([len(one) for one in tallies], np.int64)
        self.order = np.argsort(-self.rows[:, 0], kind="stable")

    def measure(self, weights: Array | None = None) -> tuple[Array, Array]:
        weights = np.ones((1, len(self.lengths))) if weights is None else weights
        return _measure(self.rows, self.lengths, self.order, np.ascontiguousarray(weights, float))

    def ap(self) -> float:
        return float(self.measure()[0][0, 0])


@kernel
def _measure(rows: Array, lengths: Array, order: Array, weights: Array) -> tuple[Array, Array]:
    """The metrics for each row of `weights`, and the last one's curves. `order` sorts by score."""
    owners, places = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    row = 0
    for owner, length in enumerate(lengths):
        for place in range(length):
            owners[row], places[row] = owner, place
            row += 1
    values, precisions = np.zeros((len(weights), 5)), np.zeros((len(THRESHOLDS), len(RECALLS)))
    copies, is_true, is_false = np.empty(len(rows)), np.empty_like(order), np.empty_like(order)
    for draw in range(len(weights)):
        objects, count, found_by_1, found_by_10 = 0.0, 0, 0.0, 0.0
        for row in order:
            weight = weights[draw, owners[row]]
            if places[row] == 0:
                objects += weight * rows[row, 0]
            elif weight:
                copies[count], is_true[count], is_false[count] = weight, rows[row, 1], rows[row, 2]
                for level in range(len(THRESHOLDS)):
                    found = weight * (is_true[count] >> level & 1)
                    found_by_1 += found * (places[row] <= 1)
                    found_by_10 += found * (places[row] <= 10)
                count += 1
        if objects:
            for level in range(len(THRESHOLDS)):
                _curve(copies[:count], is_true, is_false, level, objects, precisions[level])
            values[draw, 0] = _mean(precisions.reshape(-1))
            values[draw, 1], values[draw, 2] = _mean(precisions[0]), _mean(precisions[5])
            values[draw, 3] = found_by_1 / objects / len(THRESHOLDS)
            values[draw, 4] = found_by_10 / objects / len(THRESHOLDS)
    return values, precisions


@kernel
def _mean(values: Array) -> float:
    """Loading a kernel that calls NumPy's would import SciPy."""
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@kernel
def _curve(
    copies: Array, is_true: Array, is_false: Array, level: int, objects: float, precisions: Array
) -> None:
    """Fills in the precision at `RECALLS`. Going backwards, the best so far is the one to keep."""
    true = false = 0.0
    for track in range(len(copies)):
        true += copies[track] * (is_true[track] >> level & 1)
        false += copies[track] * (is_false[track] >> level & 1)
    best, recall = 0.0, len(RECALLS) - 1
    for track in range(len(copies) - 1, -1, -1):
        false -= copies[track] * (is_false[track] >> level & 1)
        if is_true[track] >> level & 1:
            reached = true / objects
            while RECALLS[recall] > reached:
                precisions[recall] = best
                recall -= 1
            best = max(best, true / (true + false))
            true -= copies[track]
    precisions[: recall + 1] = best


FAMILY = AveragePrecision(METRICS, lambda overlaps: match(overlaps).tally)
