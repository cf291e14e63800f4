"""Between an image that holds an id for each pixel, and runs."""

import numpy as np

from evaluator.errors import InvalidInput
from evaluator.geometry.encoding import encode
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

FEW_CHANGES = 20_000


def masks_in(pixels: Array, margin: int = 0, most: int = 0) -> tuple[list[int], list[str], int]:
    """The values other than 0, the COCO string of each, and how many runs they have.

    `pixels` has 8 or 16 bits. Its first `margin` columns are constant, and no part of the image.
    It is refused if it changes at over a quarter of its pixels, and at over `most`.
    """
    changes = pixels[1:] != pixels[:-1]
    if np.count_nonzero(changes) > max(FEW_CHANGES, pixels.size // 4, most):
        raise InvalidInput(
            "the value changes from pixel to pixel, as in a photograph or a map of probabilities. "
            "A pixel must hold the id of its object, or 0."
        )
    values, bounds, spans = _runs(pixels, margin, np.flatnonzero(changes))
    area = pixels.shape[0] * (pixels.shape[1] - margin)
    return values.tolist(), encode(bounds, spans, area), len(bounds) // 2


def paint(tracks: Tracks, masks: slice, values: Array) -> Array:
    """An image with the value of each of these masks, which must not overlap."""
    columns = np.zeros(tracks.size[::-1], values.dtype)
    _paint(tracks.bounds, tracks.spans[masks], values[masks], columns.reshape(-1))
    return columns.T


@kernel
def _paint(bounds: Array, spans: Array, values: Array, flat: Array) -> None:
    for mask in range(len(spans)):
        for run in range(spans[mask, 0], spans[mask, 1], 2):
            flat[bounds[run] : bounds[run + 1]] = values[mask]


@kernel
def _runs(pixels: Array, margin: int, changes: Array) -> tuple[Array, Array, Array]:
    """`changes` are the pixels that differ from the one below, row by row."""
    height, stride = pixels.shape
    # Every column starts a stretch of one value, and every change starts another.
    places = np.ones(stride + 1, np.int64)
    places[: margin + 1] = 0
    for change in changes:
        places[np.uint32(change) % np.uint32(stride) + 1] += 1
    for x in range(stride):
        places[x + 1] += places[x]
    starts, held = np.empty(places[-1] + 1, np.int32), np.zeros(places[-1] + 1, np.int32)
    starts[-1] = height * (stride - margin)
    for x in range(margin, stride):
        starts[places[x]], held[places[x]] = (x - margin) * height, pixels[0, x]
    for change in changes:
        y = int(np.uint32(change) // np.uint32(stride))
        x = change - y * stride
        places[x] += 1
        starts[places[x]], held[places[x]] = (x - margin) * height + y + 1, pixels[y + 1, x]
    return _by_value(starts, held)


@kernel
def _by_value(starts: Array, held: Array) -> tuple[Array, Array, Array]:
    """The last stretch has the value 0, and no pixels."""
    highest = 0
    for value in held:
        highest = max(highest, value)
    places, last = np.zeros(highest + 1, np.int64), 0
    for value in held:
        places[value] += 2 * (value != last and value != 0)
        last = value
    values, spans = np.empty(highest, np.int64), np.empty((highest, 2), np.int64)
    count = used = 0
    for value in range(1, highest + 1):
        if places[value]:
            values[count], spans[count, 0], spans[count, 1] = value, used, used + places[value]
            places[value], used, count = used, spans[count, 1], count + 1
    bounds = np.empty(used, np.int32)
    for stretch, value in enumerate(held):
        if value != last:
            # One's run ends where the other's starts.
            for owner in (np.int64(last), np.int64(value)):
                if owner:
                    bounds[places[owner]] = starts[stretch]
                    places[owner] += 1
            last = value
    return values[:count], bounds, spans[:count]
