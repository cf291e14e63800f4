"""Which masks of a frame share pixels, and how many."""

from typing import NamedTuple

import numpy as np

from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel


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
    room = 2 * (len(one) + len(other))
    while True:
        pairs = np.empty((3, room), np.int64)
        found = _intersect_all(
            one.bounds, one.spans, one.boxes, other.bounds, other.spans, other.boxes,
            begins, ends, pairs,
        )  # fmt: skip
        if found <= room:
            return Intersections(*pairs[:, :found])
        room = found


@kernel
def _intersect_all(
    bounds: Array, spans: Array, boxes: Array,
    other_bounds: Array, other_spans: Array, other_boxes: Array,
    begins: Array, ends: Array, pairs: Array,
) -> int:  # fmt: skip
    """Fills `pairs`. When they do not fit, returns a size that will do."""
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
                pairs[0, found], pairs[1, found], pairs[2, found] = one, other, pixels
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
