"""Writing ground truth for the protocol `events`, and its copy with no labels."""

from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.storage import hdf5

TYPES = {"x": np.int16, "y": np.int16, "t": np.int64, "p": np.uint8, "instance": np.uint8}


def write_labelled(parts: Iterable[tuple[Events, Array]], hidden: Path, public: Path) -> None:
    """`parts` are events in order, with an id for each. They are rounded to their pixels."""
    with h5py.File(hidden, "w") as file, h5py.File(public, "w") as copy:
        columns = [hdf5.new_column(file, name, kind) for name, kind in TYPES.items()]
        for events, ids in parts:
            x, y = np.floor(events.x + 0.5), np.floor(events.y + 0.5)
            for column, values in zip(columns, (x, y, events.t, events.p, ids), strict=True):
                hdf5.append(column, values)
        for name in hdf5.EVENT_COLUMNS:
            file.copy(name, copy)
