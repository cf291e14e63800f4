"""One sequence's frames and events."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import h5py
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.progress import progress
from recordings.storage import hdf5
from recordings.storage.stream import PERIOD, EventStream, is_wrap


def sequence_id(path: Path) -> str:
    """A file's sequence id: `03` for both `seq03.h5` and `seq_03.hdf5`."""
    return re.sub(r"^seq[-_ ]?(?=[0-9])", "", path.stem, flags=re.IGNORECASE)


@dataclass(frozen=True)
class _Opened:
    process: int
    file: h5py.File
    images: h5py.Dataset
    frame_times: Array
    counts: Array  # of the events before each frame
    events: EventStream


class Recording:
    """One sequence's frames and events, read on demand. Each process opens the file itself."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.id = sequence_id(self.path)
        self._opened: _Opened | None = None

    def __len__(self) -> int:
        return len(self.frame_times)

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        height, width = self._open().images.shape[1:3]
        return height, width

    @property
    def frame_times(self) -> Array:
        """Each frame's time in microseconds, on the clock of the events."""
        return self._open().frame_times

    @property
    def events(self) -> EventStream:
        return self._open().events

    @property
    def sources(self) -> list[Path]:
        """The files that it is read from."""
        return [self.path]

    @property
    def frame_names(self) -> list[str]:
        """Those that PNG masks of its frames have."""
        return [f"{number:05}" for number in range(len(self))]

    @property
    def fps(self) -> float:
        """For playing it."""
        period = np.ptp(self.frame_times) / max(len(self) - 1, 1)
        return float(np.clip(1e6 / period, 1, 120)) if period else 30

    @property
    def description(self) -> str:
        """What a file that we wrote says of its origin."""
        return str(self._open().file.attrs.get("description", ""))

    def frame(self, index: int) -> Array:
        """A frame's image: (height, width, 3), RGB."""
        image = hdf5.read_image(self._open().images, self._checked(index))
        return image if image.shape[2:] == (3,) else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)

    def gray(self, index: int) -> Array:
        return cv2.cvtColor(self.frame(index), cv2.COLOR_RGB2GRAY)

    def events_between(self, first: int, last: int) -> Events:
        """The events from the exposure of one frame to that of a later one."""
        counts = self._open().counts
        return self.events[counts[self._checked(first)] : counts[self._checked(last)]]

    def events_before(self, index: int) -> Events:
        """The events since the previous frame. The first gets a span as long as the second's."""
        if self._checked(index):
            return self.events_between(index - 1, index)
        stop = self._open().counts[0]
        span = np.ptp(self.frame_times[:2]) or np.inf
        start = self.events.count_before(self.events.time_of(stop - 1) - span) if stop else 0
        return self.events[start:stop]

    def check(self) -> None:
        """Read every event's time, and refuse the file if they are out of order or not in µs."""
        with progress(f"Checking {self.path.name}", unit="events", total=len(self.events)) as bar:
            for times in self.events.time_blocks():
                bar.update(len(times))
        first, last = self._open().counts[[0, -1]] if len(self) else (0, 0)
        if last - first > 1000:
            span = self.events.time_of(last - 1) - self.events.time_of(first)
            if not span / 2 < np.ptp(self.frame_times) < 500 * span or span < 1000:
                raise InvalidInput(
                    f"{self.path}: `img_ts` spans {np.ptp(self.frame_times):g}, and `t` between "
                    f"those frames {span}. Both must be microseconds."
                )

    def close(self) -> None:
        if self._opened:
            self._opened.file.close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, (self.path,)

    def __repr__(self) -> str:
        return f"Recording({str(self.path)!r})"

    def _checked(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.path} has {len(self)} frames, so no frame {index}.")
        return index % len(self)

    def _open(self) -> _Opened:
        if self._opened is None or self._opened.process != os.getpid():
            self.close()  # a forked child must not go on with its parent's handle
            file = hdf5.open_file(self.path)
            times, counts = _frame_times(file), _event_counts(file)
            events = EventStream(file, (int(counts[0]), times[0]) if len(times) else None)
            self._opened = _Opened(
                os.getpid(), file, hdf5.open_dataset(file, "images"), times, counts, events
            )
        return self._opened


def _frame_times(file: h5py.File) -> Array:
    times = hdf5.read(file["img_ts"], slice(None)).astype(np.float64)
    times[1:] += PERIOD * is_wrap(np.diff(times)).cumsum()
    _require_sorted(file, "img_ts", times)
    return times


def _event_counts(file: h5py.File) -> Array:
    last_events = hdf5.read(file["img2event"], slice(None))
    _require_sorted(file, "img2event", last_events)
    events = len(file["t"])
    if (outside := (last_events < -1) | (last_events > events)).any():
        raise InvalidInput(
            f"{file.filename}: `img2event` gives event {last_events[outside][0]} for frame "
            f"{outside.argmax()}, but the file has {events:,} events."
        )
    counts: Array = np.minimum(last_events.astype(np.int64) + 1, events)
    return counts


def _require_sorted(file: h5py.File, name: str, values: Array) -> None:
    if not (finite := np.isfinite(values)).all():
        raise InvalidInput(f"{file.filename}: `{name}` has no number for frame {finite.argmin()}.")
    if (falls := values[1:] < values[:-1]).any():
        raise InvalidInput(
            f"{file.filename}: `{name}` is not sorted: it falls at frame {falls.argmax() + 1}."
        )
