"""Which masks or boxes of a frame share pixels, and how many."""

from typing import NamedTuple

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

EPSILON = float(np.finfo(float).eps)  # TrackEval's slack on thresholds


class Intersections(NamedTuple):
    """Pairs of masks, by `first` and then by `second`, which index their two sets."""

    first: Array
    second: Array
    pixels: Array


def intersect(one: Tracks, other: Tracks) -> Intersections:
    """Given the same tracks twice, lists each pair of different masks once."""
    begins = other.frames.searchsorted(one.frames, "left")
    ends = other.frames.searchsorted(one.frames, "right")
    if one is other:
        begins = np.arange(1, len(one) + 1)
    room = (8 if one.are_boxes else 2) * (len(one) + len(other))
    while True:
        pairs, shared = np.empty((2, room), np.int64), np.empty(room, one.areas.dtype)
        if one.are_boxes:
            columns = np.ascontiguousarray(other.boxes.T)
            found = _intersect_boxes(
                one.boxes, one.areas, columns, other.areas, begins, ends, pairs, shared
            )
        else:
            found = _intersect_all(
                one.bounds, one.spans, one.boxes, other.bounds, other.spans, other.boxes,
                begins, ends, pairs, shared,
            )  # fmt: skip
        if found > limits.PAIRS:
            raise InvalidInput(
                f"More than the limit of {limits.PAIRS:,} pairs of masks or boxes lie on each "
                "other in one sequence. Drop those of low confidence."
            )
        if found <= room:
            return Intersections(pairs[0, :found], pairs[1, :found], shared[:found])
        room = found


@kernel
def _intersect_boxes(
    boxes: Array, areas: Array, columns: Array, other_areas: Array,
    begins: Array, ends: Array, pairs: Array, shared: Array,
) -> int:  # fmt: skip
    """As `_intersect_all`. Its first loop has no branch, and so takes several boxes at once."""
    found, row = 0, np.empty(0)
    for one in range(len(boxes)):
        left, top, right, bottom = boxes[one, 0], boxes[one, 1], boxes[one, 2], boxes[one, 3]
        begin, end = begins[one], ends[one]
        lefts, tops = columns[0, begin:end], columns[1, begin:end]
        rights, bottoms = columns[2, begin:end], columns[3, begin:end]
        if len(lefts) > len(row):
            row = np.empty(len(lefts))
        for rival in range(len(lefts)):
            across = max(min(right, rights[rival]) - max(left, lefts[rival]), 0.0)
            row[rival] = across * max(min(bottom, bottoms[rival]) - max(top, tops[rival]), 0.0)
        for rival in range(len(lefts)):
            if row[rival] > 0 and min(areas[one], other_areas[begin + rival]) > EPSILON:
                if found < len(shared):
                    pairs[0, found], pairs[1, found] = one, begin + rival
                    shared[found] = row[rival]
                found += 1
    return found


@kernel
def _intersect_all(
    bounds: Array, spans: Array, boxes: Array,
    other_bounds: Array, other_spans: Array, other_boxes: Array,
    begins: Array, ends: Array, pairs: Array, shared: Array,
) -> int:  # fmt: skip
    """Fills `pairs` and `shared`. When they do not fit, returns a size that will do."""
    found = 0
    for one in range(len(spans)):
        left, top, right, bottom = boxes[one, 0], boxes[one, 1], boxes[one, 2], boxes[one, 3]
        rivals = other_boxes[begins[one] : ends[one]]
        for rival in range(len(rivals)):
            across = min(right, rivals[rival, 2]) - max(left, rivals[rival, 0])
            down = min(bottom, rivals[rival, 3]) - max(top, rivals[rival, 1])
            if min(across, down) <= 0:
                continue
            if found >= pairs.shape[1]:
                found += 1
                continue
            other = begins[one] + rival
            pixels = _shared_pixels(
                bounds, spans[one, 0], spans[one, 1],
                other_bounds, other_spans[other, 0], other_spans[other, 1],
            )  # fmt: skip
            if pixels:
                pairs[0, found], pairs[1, found], shared[found] = one, other, pixels
                found += 1
    return found


@kernel
def _shared_pixels(one: Array, i: int, one_end: int, other: Array, j: int, other_end: int) -> int:
    """Unsigned indices spare Numba its check for negative ones."""
    shared = 0
    for run in range(i, one_end, 2):
        start, end = one[np.uint64(run)], one[np.uint64(run + 1)]
        while other[np.uint64(j + 1)] <= start:
            j += 2
            if j == other_end:
                return shared
        k = j
        while k < other_end and other[np.uint64(k)] < end:
            shared += min(end, other[np.uint64(k + 1)]) - max(start, other[np.uint64(k)])
            k += 2
    return shared
