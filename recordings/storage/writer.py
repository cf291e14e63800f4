"""Writing HDF5 files: recordings in the MouseSIS layout, and events with their labels."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.files.atomic import whole_or_nothing
from recordings.storage.hdf5 import EVENT_COLUMNS, GZIP, append, new_column
from recordings.storage.stream import PERIOD, EventStream

EVENT_TYPES = {"x": np.float64, "y": np.float64, "t": np.uint32, "p": np.uint8}
TRUTH_TYPES = {"x": np.int16, "y": np.int16, "t": np.int64, "p": np.uint8, "instance": np.uint8}


class RecordingWriter:
    """Takes frames and events, each in order of time. Get one from `RecordingWriter.open`."""

    def __init__(self, file: h5py.File, size: tuple[int, int], thread: ThreadPoolExecutor) -> None:
        self._file, self._thread = file, thread
        self._pending: list[Future[None]] = []
        self._frame_times: list[float] = []
        self._first_event: int | None = None
        self._last_event = self._events = 0
        shape = (*size, 3)
        self._columns = {name: new_column(file, name, kind) for name, kind in EVENT_TYPES.items()}
        self._images = file.create_dataset(
            "images", (0, *shape), np.uint8, maxshape=(None, *shape), chunks=(1, *shape), **GZIP
        )

    @staticmethod
    @contextmanager
    def open(
        path: str | os.PathLike[str], size: tuple[int, int], description: str = ""
    ) -> Iterator[RecordingWriter]:
        """Opens a writer for frames of (height, width). The file appears if no error occurs."""
        with (
            whole_or_nothing(Path(path)) as partial,
            h5py.File(partial, "w") as file,
            ThreadPoolExecutor(1) as thread,
        ):
            writer = RecordingWriter(file, size, thread)
            writer.describe(description)
            yield writer
            writer._index_frames()

    @property
    def frames(self) -> int:
        return len(self._frame_times)

    def describe(self, description: str, origin: int = 0) -> None:
        """Notes the file's source. `origin` is the time, on the source's clock, that became 0."""
        self._file.attrs.update(description=description, origin=origin)

    def add_frame(self, image: Array, time: float) -> None:
        """Adds a grey or RGB uint8 image, and the start of its exposure in microseconds."""
        image = np.dstack([image] * 3) if image.ndim == 2 else image.copy()
        place = f"Frame {self.frames}"
        if image.shape != self._images.chunks[1:] or image.dtype != np.uint8:
            expected = self._images.chunks[1:]
            raise InvalidInput(f"{place} is {image.shape} {image.dtype}, not {expected} uint8.")
        if self._frame_times and time < self._frame_times[-1]:
            raise InvalidInput(f"{place} is earlier than the one before it.")
        self._frame_times.append(time)
        self._append({self._images: image[None]})

    def add_events(self, events: Events, instances: Array | None = None) -> None:
        """Adds events. With `instances` in every call, the file is ground truth for `events`."""
        if not len(events):
            return
        if self._first_event is None:
            self._first_event = self._last_event = int(events.t[0])
        steps = np.diff(events.t, prepend=self._last_event)
        if (is_wrong := (steps < 0) | (steps >= PERIOD // 2)).any():
            index = int(is_wrong.argmax())
            cause = (
                "the events are not sorted by time"
                if steps[index] < 0
                else "the layout's 32-bit clock cannot hold a pause of over 35 minutes"
            )
            raise InvalidInput(
                f"At event {self._events + index}, the time goes from "
                f"{events.t[index] - steps[index]} to {events.t[index]} µs: {cause}."
            )
        self._events += len(events)
        self._last_event = int(events.t[-1])
        values = {name: getattr(events, name).astype(kind) for name, kind in EVENT_TYPES.items()}
        if instances is not None:
            values["instance"] = instances.astype(np.uint32)
            if "instance" not in self._columns:
                self._columns["instance"] = new_column(self._file, "instance", np.uint32)
        self._append({self._columns[name]: new for name, new in values.items()})

    def events(self) -> EventStream:
        """The events written so far."""
        self._wait(leaving=0)
        return EventStream(self._file, (0, self._first_event or 0))

    def _append(self, values: dict[h5py.Dataset, Array]) -> None:
        """Appends on a thread, since compressing takes as long as making the next frame."""

        def append_all() -> None:
            for dataset, new in values.items():
                append(dataset, new)

        self._wait(leaving=3)
        self._pending.append(self._thread.submit(append_all))

    def _wait(self, leaving: int) -> None:
        while len(self._pending) > leaving:
            self._pending.pop(0).result()

    def _index_frames(self) -> None:
        times = np.array(self._frame_times, np.float64)
        last_events = np.full(len(times), -1, np.int64)
        for block in self.events().time_blocks():
            last_events += block.searchsorted(times)
        self._file["img_ts"], self._file["img2event"] = times, last_events


def write_event_truth(parts: Iterable[tuple[Events, Array]], hidden: Path, public: Path) -> None:
    """Writes events, rounded to pixels, with their ids to `hidden` and without to `public`."""
    with h5py.File(hidden, "w") as file, h5py.File(public, "w") as copy:
        columns = [new_column(file, name, kind) for name, kind in TRUTH_TYPES.items()]
        for events, ids in parts:
            x, y = np.floor(events.x + 0.5), np.floor(events.y + 0.5)
            for column, values in zip(columns, (x, y, events.t, events.p, ids), strict=True):
                append(column, values)
        for name in EVENT_COLUMNS:
            file.copy(name, copy)
