"""The boundaries of masks, and how much of one lies near another.

A pixel is on a boundary if it differs from its right, lower or lower-right neighbour.
"""

import math
from typing import NamedTuple

import numpy as np

from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

ONES = np.uint64(2**64 - 1)


class Boundaries(NamedTuple):
    pieces: Array  # upright ones, from left to right: column, top, and the row below the last
    offsets: Array  # where each mask's pieces begin, and then where the last one's end
    lengths: Array  # pixels, for each mask


def boundaries_of(tracks: Tracks) -> Boundaries:
    # A run has two edges in each column that it crosses, and two make three pieces at most.
    edges = np.diff(tracks.spans)[:, 0] + 2 * (tracks.boxes[:, 2] - tracks.boxes[:, 0] + 1)
    found = Boundaries(
        np.empty((3 * edges.sum() // 2, 3), np.int16),
        np.zeros(len(tracks) + 1, np.int64),
        np.zeros(len(tracks), np.int64),
    )
    _trace(tracks.bounds, tracks.spans, tracks.boxes, *tracks.size, *found)
    return found


def count_near(
    ones: Boundaries, others: Boundaries, pairs: Array, size: tuple[int, int], radius: int
) -> Array:
    """For each column of `pairs`: the pixels of its first boundary that are near its second."""
    order = pairs[1].argsort(kind="stable")
    reach = np.array([math.isqrt(radius**2 - step**2) for step in range(-radius, radius + 1)])
    canvas = np.zeros((size[1] + 2 * radius, (size[0] + 2 * radius) // 64 + 1), np.uint64)
    return _count_near(*ones[:2], *others[:2], pairs[0], pairs[1], order, reach, canvas)


@kernel
def _trace(
    bounds: Array, spans: Array, boxes: Array, height: int, width: int,
    pieces: Array, offsets: Array, lengths: Array,
) -> None:  # fmt: skip
    """With the edges of a column and of the next in one order, every two enclose a piece."""
    own, right = np.empty(height + 2, np.int64), np.empty(height + 2, np.int64)
    used = 0
    for mask in range(len(spans)):
        run, own_count = spans[mask, 0], 0
        for x in range(boxes[mask, 0] - 1, boxes[mask, 2]):
            run, right_count = _edges(bounds, run, spans[mask, 1], x + 1, height, right)
            if x + 1 == width:  # which has no neighbour to differ from
                right_count = own_count
                for edge in range(own_count):
                    right[edge] = own[edge]
            own[own_count] = right[right_count] = height + 1
            i = j = covered = 0
            while x >= 0 and i + j < own_count + right_count:
                top = min(own[i], right[j])
                i, j = (i + 1, j) if own[i] == top else (i, j + 1)
                end = min(own[i], right[j])
                i, j = (i + 1, j) if own[i] == end else (i, j + 1)
                top = max(top - 1, covered) if top < height else end
                if top < end:
                    pieces[used, 0], pieces[used, 1], pieces[used, 2] = x, top, end
                    lengths[mask] += end - top
                    used, covered = used + 1, end
            own, right, own_count = right, own, right_count
        offsets[mask + 1] = used


@kernel
def _edges(bounds: Array, run: int, end: int, x: int, height: int, rows: Array) -> tuple[int, int]:
    """Fills in the rows at which a column's runs start and stop. Returns the next run, and a count.

    Runs that touch are joined.
    """
    count, first = 0, x * height
    while run < end and bounds[run] < first + height:
        top, bottom = max(bounds[run] - first, 0), min(bounds[run + 1] - first, height)
        if top < bottom and count and rows[count - 1] == top:
            rows[count - 1] = bottom
        elif top < bottom:
            rows[count], rows[count + 1], count = top, bottom, count + 2
        if bounds[run + 1] > first + height:
            break
        run += 2
    return run, count


@kernel
def _count_near(
    pieces: Array, offsets: Array, other_pieces: Array, other_offsets: Array,
    masks: Array, others: Array, order: Array, reach: Array, canvas: Array,
) -> Array:  # fmt: skip
    """`canvas` has a bit for each pixel, and a margin. It holds all that is near one boundary."""
    counts, radius = np.zeros(len(order), np.int64), len(reach) // 2
    painted, drawn = -1, other_pieces[:0]
    for pair in order:
        if others[pair] != painted:
            if len(drawn):
                canvas[drawn[0, 0] : drawn[-1, 0] + len(reach)] = 0
            painted = others[pair]
            drawn = other_pieces[other_offsets[painted] : other_offsets[painted + 1]]
            _widen(drawn, reach, canvas)
        count = np.uint64(0)
        for piece in range(offsets[masks[pair]], offsets[masks[pair] + 1]):
            x = np.uint64(pieces[piece, 0] + radius)
            for y in range(pieces[piece, 1] + radius, pieces[piece, 2] + radius):
                count += canvas[x, np.uint64(y >> 6)] >> np.uint64(y & 63) & np.uint64(1)
        counts[pair] = count
    return counts


@kernel
def _widen(pieces: Array, reach: Array, canvas: Array) -> None:
    radius = len(reach) // 2
    for piece in range(len(pieces)):
        for step in range(len(reach)):
            x = np.uint64(pieces[piece, 0] + step)
            top = pieces[piece, 1] + radius - reach[step]
            last = pieces[piece, 2] + radius + reach[step] - 1
            bits = ONES << np.uint64(top & 63)
            for word in range(top >> 6, last >> 6):
                canvas[x, np.uint64(word)] |= bits
                bits = ONES
            canvas[x, np.uint64(last >> 6)] |= bits & ONES >> np.uint64(63 - (last & 63))
