"""Events as arrays. An event counts at its nearest pixel, and not at all outside the frame.

`size` is (height, width).
"""

import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel
from recordings.events.columns import Events

BLOCK = 1024


def event_frame(events: Events, size: tuple[int, int]) -> Array:
    """(height, width) int32: brighter events less darker ones."""
    frame = np.zeros(size, np.int32)
    _add_signs(events.x, events.y, events.p, frame)
    return frame


def polarity_counts(events: Events, size: tuple[int, int]) -> Array:
    """(2, height, width) int32: darker events, then brighter ones."""
    counts = np.zeros((2, *size), np.int32)
    _count(events.x, events.y, events.p, counts)
    return counts


def voxel_grid(events: Events, size: tuple[int, int], bins: int = 10) -> Array:
    """(bins, height, width) float32. An event's sign is shared between its two nearest bins.

    The first event lies on the first bin, and the last event on the last.
    """
    return VoxelGrids(size, bins).fill(events)


class VoxelGrids:
    """Makes one voxel grid after another in the same memory.

    For a frame's worth of events, clearing a whole grid is most of the work. This clears only the
    cells of the last events.
    """

    def __init__(self, size: tuple[int, int], bins: int = 10) -> None:
        if min(bins, *size) < 1:
            raise ValueError("A voxel grid needs at least one bin and one pixel.")
        self._grid = np.zeros((bins, *size), np.float32)
        self._used = np.empty(0, np.int64)

    def fill(self, events: Events) -> Array:
        """The events' voxel grid. The next call overwrites it, and it must not be changed."""
        most = self._grid.size // 64  # beyond that, a new grid is quicker
        if len(self._used) > most:
            self._grid, self._used = np.zeros(self._grid.shape, np.float32), self._used[:0]
        stale, self._used = self._used, np.zeros(min(len(events), most + 1), np.int64)
        _fill_bins(events.x, events.y, events.t, events.p, self._grid, stale, self._used)
        return self._grid


def time_surface(
    events: Events, size: tuple[int, int], decay: float = 30_000, time: float | None = None
) -> Array:
    """(2, height, width) float32: exp(-age / decay) of each pixel's latest event of a polarity.

    Ages are microseconds before `time`, by default the last event's. Later events do not count.
    """
    surface = np.zeros((2, *size), np.float32)
    if len(events):
        now = float(events.t[-1] if time is None else time)
        _mark_ages(events.x, events.y, events.t, events.p, now, float(decay), surface)
    return surface


def values_at(events: Events, image: Array) -> Array:
    """For each event the value of a (height, width) image at its pixel, or 0 outside."""
    values = np.zeros(len(events), image.dtype)
    _look_up(events.x, events.y, np.ascontiguousarray(image), values)
    return values


@kernel
def _pixel(x: float, y: float, height: int, width: int) -> int:
    """The index into a flattened frame, or -1. NaN fails every comparison, so it is outside."""
    column, row = x + 0.5, y + 0.5
    if (column >= 0) & (column < width) & (row >= 0) & (row < height):
        return int(row) * width + int(column)
    return -1


@kernel
def _look_up(x: Array, y: Array, image: Array, values: Array) -> None:
    (height, width), cells = image.shape, image.ravel()
    for event in range(len(values)):
        pixel = _pixel(x[event], y[event], height, width)
        if pixel >= 0:
            values[event] = cells[np.uint64(pixel)]


@kernel
def _add_signs(x: Array, y: Array, p: Array, frame: Array) -> None:
    (height, width), cells = frame.shape, frame.ravel()
    for event in range(len(p)):
        pixel = _pixel(x[event], y[event], height, width)
        if pixel >= 0:
            cells[np.uint64(pixel)] += 2 * (p[event] > 0) - 1


@kernel
def _count(x: Array, y: Array, p: Array, counts: Array) -> None:
    (_, height, width), cells = counts.shape, counts.ravel()
    for event in range(len(p)):
        pixel = _pixel(x[event], y[event], height, width)
        if pixel >= 0:
            cells[(p[event] > 0) * height * width + pixel] += 1


@kernel
def _fill_bins(
    x: Array, y: Array, t: Array, p: Array, grid: Array, stale: Array, used: Array
) -> None:
    """Clears the `stale` cells and those one bin later, and notes the new ones in `used`."""
    (bins, height, width), cells = grid.shape, grid.ravel()
    plane, last_pair = height * width, max(bins - 2, 0)
    later = plane if bins > 1 else 0
    for cell in stale:
        cells[np.uint64(cell)] = cells[np.uint64(cell + later)] = 0
    start, scale = (t[0], (bins - 1) / max(t[-1] - t[0], 1)) if len(t) else (0, 0.0)
    # Block by block, since the first loop is quicker on its own: it needs no branch.
    places = np.empty(BLOCK, np.int64)
    signs, shares = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    for first in range(0, len(p), BLOCK):
        xs, ys, ts, ps = x[first:], y[first:], t[first:], p[first : first + BLOCK]
        for n in range(len(ps)):
            pixel = _pixel(xs[n], ys[n], height, width)
            position = min(max((ts[n] - start) * scale, 0.0), bins - 1.0)
            earlier = min(int(position), last_pair)
            places[n] = earlier * plane + max(pixel, 0)
            signs[n] = (pixel >= 0) * (2 * (ps[n] > 0) - 1)
            shares[n] = signs[n] * np.float32(position - earlier)
        for n in range(len(ps)):
            cells[np.uint64(places[n])] += signs[n] - shares[n]
            cells[np.uint64(places[n] + later)] += shares[n]
        for n in range(min(len(ps), len(used) - first)):
            used[first + n] = places[n]


@kernel
def _mark_ages(
    x: Array, y: Array, t: Array, p: Array, now: float, decay: float, surface: Array
) -> None:
    (_, height, width), cells = surface.shape, surface.ravel()
    for event in range(len(p) - 1, -1, -1):
        pixel = _pixel(x[event], y[event], height, width)
        cell = (p[event] > 0) * height * width + pixel
        if pixel >= 0 and t[event] <= now and cells[cell] == 0:
            cells[cell] = np.exp((t[event] - now) / decay)
