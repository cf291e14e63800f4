"""The events of an HDF5 file, read piece by piece, in order and on a clock that never wraps."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

import h5py
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Batch, Events
from recordings.events.ordering import TOLERANCE, lateness
from recordings.storage.hdf5 import open_dataset, read

PERIOD = 2**32  # microseconds: about 72 minutes
PROBES = 65
BLOCK = 2**20
REACH = 2**13  # how many later events may stand before an event, so reads need this margin


def is_wrap(step: Array) -> Array:
    """Whether a step between two readings of a clock is the clock starting again."""
    return (step > -PERIOD) & (step < -PERIOD // 2)


def unwrapped(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The batches, with a 32-bit clock's wraps undone. A late event may step back over one."""
    last = None
    for batch in batches:
        t = batch.events.t
        steps = np.diff(t, prepend=t[0] if last is None else last[0])
        wraps = is_wrap(steps).astype(np.int64) - (abs(PERIOD - steps) <= TOLERANCE)
        added = PERIOD * wraps.cumsum() + (last[1] if last else 0)
        last = int(t[-1]), int(added[-1])
        t += added
        yield batch


class EventStream:
    """A file's events, read in runs. `anchor` is an event's index and roughly its time, which
    tells how often the clock had wrapped before the file began."""

    def __init__(self, file: h5py.File, anchor: tuple[int, float] | None = None) -> None:
        self._file, self._anchor = file, anchor  # a dataset does not keep its file open
        self._x, self._y, self._t, self._p = (open_dataset(file, name) for name in "xytp")
        self._length = len(self._t)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> Events:
        if not isinstance(span, slice) or span.step not in (None, 1):
            raise TypeError("Events are read in runs, as in events[100:200].")
        start, stop, _ = span.indices(len(self))
        times, places = self._sorted(start, max(start, stop))
        columns = self._x, self._y, self._p
        if places is None:
            x, y, p = (read(column, slice(start, start + len(times))) for column in columns)
        else:
            span = slice(places.min(), places.max() + 1)
            x, y, p = (read(column, span)[places - span.start] for column in columns)
        return Events(x, y, times, p)

    def during(self, start: float, stop: float) -> Events:
        """The events with `start <= t < stop`, in microseconds."""
        return self[self.count_before(start) : self.count_before(stop)]

    def count_before(self, time: float) -> int:
        near = bisect_left(
            range(len(self)), time - self._epoch, key=lambda n: self._stored(n, n + 1)[0]
        )
        start, stop = max(near - REACH - 1, 0), min(near + REACH + 1, len(self))
        times = self._stored(start, stop)
        self._is_sorted(times, start)
        return start + int(np.count_nonzero(times < time - self._epoch))

    def time_of(self, index: int) -> int:
        return int(self._sorted(index, index + 1)[0][0])

    def time_blocks(self) -> Iterator[Array]:
        """Every time, in pieces of bounded size. Reading them all checks their order."""
        for start in range(0, len(self), BLOCK):
            yield self._sorted(start, min(start + BLOCK, len(self)))[0]

    def _sorted(self, start: int, stop: int) -> tuple[Array, Array | None]:
        """The times that a sorted file has there and, unless this one is, where they are stored."""
        first = max(start - REACH - 1, 0)
        times = self._stored(first, min(stop + REACH + 1, len(self)))
        if self._epoch:
            times += self._epoch
        wanted = slice(start - first, stop - first)
        if start == stop or self._is_sorted(times, first):
            return times[wanted], None
        order = times.argsort(kind="stable")[wanted]
        return times[order], first + order

    def _is_sorted(self, times: Array, first: int) -> bool:
        """Refuses times that are more than slightly out of order."""
        if (times[1:] >= times[:-1]).all():
            return True
        behind = lateness(times)
        is_wrong = behind > TOLERANCE
        is_wrong[REACH + 1 :] |= times[REACH + 1 :] < (times + behind)[: -REACH - 1]
        if is_wrong.any():
            late = int(is_wrong.argmax())
            peak = late - int(times[late::-1].argmax())
            raise InvalidInput(
                f"{self._file.filename}: the time `t` is not sorted: it falls to "
                f"{self._clock(first + late)} at event {first + late}, from "
                f"{self._clock(first + peak)} at event {first + peak}. Only events up to "
                f"{TOLERANCE // 1000} ms and {REACH:,} places out of order are sorted here. "
                "Sort the events by time or, if the clock wrapped, use 64 bits."
            )
        return False

    def _stored(self, start: int, stop: int) -> Array:
        """Times in the file's order, counted on over the wraps within the file."""
        times = self._clock(slice(start, stop))
        for number, (wrap, is_busy) in enumerate(self._wraps, 1):
            times[max(wrap - start, 0) :] += PERIOD
            if is_busy:  # events that are out of order may stand on the wrong side of it
                near = times[max(wrap - REACH - start, 0) : max(wrap + REACH - start, 0)]
                off = near - number * PERIOD
                near -= PERIOD * np.sign(off) * (abs(abs(off) - PERIOD) <= TOLERANCE)
        return times

    def _clock(self, which: int | slice) -> Array:
        values = read(self._t, which)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InvalidInput(
                f"{self._file.filename}: the time `t` has entries that are no number."
            )
        return np.asarray(values, np.int64)

    @cached_property
    def _wraps(self) -> list[tuple[int, bool]]:
        """The events at which the clock has started again, found without reading them all, and
        whether each follows closely on the event before."""
        probes = np.linspace(0, len(self) - 1, min(PROBES, len(self))).astype(int)
        readings = np.array([self._clock(index) for index in probes])
        wraps = []
        for probe in np.flatnonzero(readings[1:] < readings[:-1] - TOLERANCE):
            before, after = probes[probe : probe + 2].tolist()
            while after - before > 1:
                middle = (before + after) // 2
                if self._clock(middle) < readings[probe] - TOLERANCE:
                    after = middle
                else:
                    before = middle
            step = self._clock(after) - self._clock(before)
            if is_wrap(step):
                wraps.append((after, bool(step + PERIOD <= 2 * TOLERANCE)))
            else:
                around = self._clock(slice(first := max(before - REACH, 0), after + 1))
                self._is_sorted(around, first)
        return wraps

    @cached_property
    def _epoch(self) -> int:
        if self._anchor is None or not len(self):
            return 0
        index = min(max(self._anchor[0], 0), len(self) - 1)
        reading = int(self._stored(index, index + 1)[0])
        periods, rest = divmod(self._anchor[1] - reading + PERIOD // 8, PERIOD)
        if rest > PERIOD // 4:  # no number of wraps brings the two clocks together
            return 0
        return PERIOD * int(periods)
