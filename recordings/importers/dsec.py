"""HDF5 files of events alone, in the layout of DSEC: `events/{x,y,t,p}` and `t_offset`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from evaluator.errors import InvalidInput
from recordings.events.columns import Batch, Events, Source
from recordings.progress import warn
from recordings.storage import hdf5
from recordings.storage.stream import BLOCK, unwrapped

SENSOR = (480, 640)
COLUMNS = tuple(f"events/{name}" for name in "xytp")


@contextmanager
def open_dsec(path: Path, size: tuple[int, int] | None) -> Iterator[Source]:
    with hdf5.open_any(path) as file:
        if "images" in file and "img2event" in file:
            raise InvalidInput(f"{path} is a recording already, so it needs no converting.")
        if "CD/events" in file:
            raise InvalidInput(f"{path} is Metavision's own HDF5. Export it as .dat or .csv.")
        hdf5.require(file, COLUMNS)
        if file["events/t"].dtype.kind == "f":
            raise InvalidInput(f"{path}: `events/t` must be whole microseconds, and not floats.")
        offset = _number(file, "t_offset")
        height, width = _number(file, "events/height"), _number(file, "events/width")
        known = size or ((height, width) if height and width else None)
        if not known and offset is None:
            raise InvalidInput(f"{path} states no size. Give the sensor's --size, such as 640x480.")
        if not known:
            warn(f"{path} states no size, so DSEC's 640x480 is taken. --size gives another.")
        yield Source(known or SENSOR, unwrapped(_batches(file, offset or 0)), bool(size))


def _number(file: h5py.File, name: str) -> int | None:
    if name not in file:
        return None
    value = np.ravel(file[name])
    if value.shape != (1,) or value.dtype.kind not in "iuf" or not np.isfinite(value[0]):
        raise InvalidInput(f"{file.filename}: `{name}` must be one number.")
    return int(value[0])


def _batches(file: h5py.File, offset: int) -> Iterator[Batch]:
    columns = [hdf5.open_dataset(file, name) for name in COLUMNS]
    for start in range(0, len(columns[0]), BLOCK):
        events = Events(*(hdf5.read(column, slice(start, start + BLOCK)) for column in columns))
        events.t += offset
        yield Batch(events)
