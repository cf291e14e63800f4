"""How much boxes and masks overlap, and which belong together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from evaluator.support.arrays import Array
from recordings import Mask


def box_ious(first: ArrayLike, second: ArrayLike) -> Array:
    a, b = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    ious: Array = shared / np.maximum(box_areas(a) + box_areas(b) - shared, 1e-9)
    return ious


def box_areas(boxes: Array) -> Array:
    areas: Array = (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)
    return areas


def shared_pixels(first: Mask, second: Mask) -> int:
    left, top = max(first.left, second.left), max(first.top, second.top)
    right, bottom = min(first.box[2], second.box[2]), min(first.box[3], second.box[3])
    if left >= right or top >= bottom:
        return 0
    a, b = (
        one.pixels[top - one.top : bottom - one.top, left - one.left : right - one.left]
        for one in (first, second)
    )
    return int(np.count_nonzero(a & b))


def mask_ious(first: Sequence[Mask], second: Sequence[Mask]) -> Array:
    ious = np.zeros((len(first), len(second)))
    for row, a in enumerate(first):
        for column, b in enumerate(second):
            if shared := shared_pixels(a, b):
                ious[row, column] = shared / (a.area + b.area - shared)
    return ious


def pairs(similarity: Array, above: float) -> dict[int, int]:
    """Columns by row: the one-to-one pairs that together exceed the threshold by most."""
    gains = np.maximum(similarity - above, 0)
    chosen = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return {int(row): int(column) for row, column in chosen if gains[row, column] > 0}
