"""The events of an HDF5 file, read piece by piece, on a clock that never wraps."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

import h5py
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.jit import Array
from recordings.events import Events
from recordings.hdf5 import open_dataset, read

PERIOD = 2**32  # microseconds: about 72 minutes
PROBES = 65
BLOCK = 2**20


def is_wrap(step: Array) -> Array:
    """Whether a step between two readings of a clock is the clock starting again."""
    return (step > -PERIOD) & (step < -PERIOD // 2)


class EventStream:
    """`anchor` is an event's index and roughly its time, which tells how often the clock had
    wrapped before the file began."""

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
        span = slice(start, max(start, stop))
        x, y, p = (read(column, span) for column in (self._x, self._y, self._p))
        return Events(x, y, self._times(span.start, span.stop), p)

    def during(self, start: float, stop: float) -> Events:
        """The events with `start <= t < stop`, in microseconds."""
        return self[self.count_before(start) : self.count_before(stop)]

    def count_before(self, time: float) -> int:
        return bisect_left(range(len(self)), time, key=self.time_of)

    def time_of(self, index: int) -> int:
        return int(self._times(index, index + 1)[0])

    def time_blocks(self) -> Iterator[Array]:
        """Every time, in pieces of bounded size. Reading them all proves them sorted."""
        for start in range(0, len(self), BLOCK):
            overlap = min(start, 1)
            yield self._times(start - overlap, min(start + BLOCK, len(self)))[overlap:]

    def _times(self, start: int, stop: int) -> Array:
        times = self._clock(slice(start, stop))
        times += self._epoch + PERIOD * bisect_left(self._wraps, start + 1)
        for wrap in self._wraps:
            if start < wrap < stop:
                times[wrap - start :] += PERIOD
        if (falls := times[1:] < times[:-1]).any():
            raise self._unsorted(start + int(falls.argmax()) + 1)
        return times

    def _clock(self, which: int | slice) -> Array:
        values = read(self._t, which)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InvalidInput(
                f"{self._file.filename}: the time `t` has entries that are no number."
            )
        return np.asarray(values, np.int64)

    @cached_property
    def _wraps(self) -> list[int]:
        """The events at which the clock has started again, found without reading them all."""
        probes = np.linspace(0, len(self) - 1, min(PROBES, len(self))).astype(int)
        readings = np.array([self._clock(index) for index in probes])
        wraps = []
        for probe in np.flatnonzero(readings[1:] < readings[:-1]):
            before, after = probes[probe : probe + 2].tolist()
            while after - before > 1:
                middle = (before + after) // 2
                if self._clock(middle) < readings[probe]:
                    after = middle
                else:
                    before = middle
            if not is_wrap(self._clock(after) - self._clock(before)):
                raise self._unsorted(after)
            wraps.append(after)
        return wraps

    @cached_property
    def _epoch(self) -> int:
        if self._anchor is None or not len(self):
            return 0
        index = min(max(self._anchor[0], 0), len(self) - 1)
        periods, rest = divmod(self._anchor[1] - int(self._clock(index)) + PERIOD // 8, PERIOD)
        if rest > PERIOD // 4:  # no number of wraps brings the two clocks together
            return 0
        return PERIOD * (int(periods) - bisect_left(self._wraps, index + 1))

    def _unsorted(self, index: int) -> InvalidInput:
        before, after = self._clock(slice(index - 1, index + 1))
        return InvalidInput(
            f"{self._file.filename}: the time `t` is not sorted: it falls from {before} to {after} "
            f"at event {index}. Sort the events by time or, if the clock wrapped, use 64 bits."
        )
