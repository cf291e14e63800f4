"""Events in memory, as columns, and what the readers of other formats hand over."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array


@dataclass(init=False, eq=False)
class Events:
    """Events in order of time, which is not checked. Whole coordinates are centres of pixels."""

    x: Array  # float64
    y: Array
    t: Array  # int64, microseconds
    p: Array  # uint8: 1 for brighter, 0 for darker

    def __init__(
        self, x: ArrayLike = (), y: ArrayLike = (), t: ArrayLike = (), p: ArrayLike = ()
    ) -> None:
        self.x = np.ascontiguousarray(x, np.float64)
        self.y = np.ascontiguousarray(y, np.float64)
        self.t = np.ascontiguousarray(t, np.int64)
        self.p = np.greater(p, 0).view(np.uint8)
        if not self.x.shape == self.y.shape == self.t.shape == self.p.shape == (self.t.size,):
            raise InvalidInput("x, y, t and p must be flat arrays of one length.")

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, which: slice | Array) -> Events:
        return Events(self.x[which], self.y[which], self.t[which], self.p[which])

    @staticmethod
    def join(parts: Iterable[Events]) -> Events:
        columns = zip(*((part.x, part.y, part.t, part.p) for part in parts), strict=True)
        return Events(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Batch:
    """Events on their way from a file, with their labels and their lines of text, if any."""

    events: Events
    instances: Array | None = None
    lines: Array | None = None

    def __getitem__(self, which: slice | Array) -> Batch:
        extras = (None if one is None else one[which] for one in (self.instances, self.lines))
        return Batch(self.events[which], *extras)


@dataclass(frozen=True)
class Frame:
    image: Array
    time: int


@dataclass(frozen=True)
class Source:
    """A file to import. No batch is empty, and they need not be in order."""

    size: tuple[int, int]
    packets: Iterable[Batch | Frame]
    may_leave_frame: bool = False  # as rectified events do
