"""An id for each event: HDF5 files as ground truth, and an .npz as a submission."""

import io
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib import format as npy

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.contents import Contents, Reading, coverage_warnings, files_of_sequences
from evaluator.formats.events.columns import column_problems
from evaluator.formats.files import File, by_sequence, counting_order, described, open_files, zipped
from evaluator.formats.format import LIKELY, Format, Instructions
from evaluator.manifest import Manifest, Sequence
from evaluator.support.arrays import Array

WINDOW = 25_000  # microseconds
BLOCK = 2**20
TRUTH_SUFFIXES = (".h5", ".hdf5")
COLUMNS = ("x", "y", "t", "p", "instance")
SUBMISSION_FORM = (
    "A submission is one .npz with an integer array for each sequence, and in it an id for each "
    'event: numpy.savez_compressed("results.npz", **{sequence: ids}).'
)
RECIPE = """Give each event the id of its track, or 0, in the recording's order. Windows of 25 ms \
are scored.

```python
import h5py, numpy

with h5py.File("{0}.h5") as file:
    x, y, t, p = (file[name][:] for name in "xytp")
ids = numpy.zeros(len(t), numpy.uint16)  # your method goes here
numpy.savez_compressed("results.npz", **{{"{0}": ids}})  # an array for each sequence
```"""


@dataclass(frozen=True)
class EventLabels:
    instances: Array
    starts: Array  # of the windows, and then the end of the last


def read_truth(files: list[File]) -> Contents[EventLabels]:
    found = by_sequence([file for file in files if file.suffix in TRUTH_SUFFIXES])
    labels = {name: _read_hdf5(found[name]) for name in sorted(found, key=counting_order)}
    sequences = tuple(
        Sequence(name, len(one.starts) - 1, None, events=len(one.instances))
        for name, one in labels.items()
    )
    readers = {name: partial(labels.__getitem__, name) for name in labels}
    size = sum(one.instances.nbytes for one in labels.values())
    return Contents(Manifest("events", "events", sequences, {"1": "object"}), readers, size)


def read_submission(files: list[File], manifest: Manifest, _: Reading) -> Contents[Array]:
    archives = [file for file in files if file.suffix == ".npz"]
    if len(archives) > 1:
        raise InvalidInput(f"Found several .npz files: {listed(archives)}. Keep one.")
    if archives:  # in a folder, or zipped once more
        with open_files(archives[0].read(), limits.SUBMISSION_BYTES) as inner:
            files = inner
    arrays = [file for file in files if file.suffix == ".npy"]
    if not arrays:
        raise InvalidInput(f"{SUBMISSION_FORM} Found {described(files)}.")
    found, foreign = files_of_sequences(arrays, manifest)
    if "arr_0" in foreign and not found:
        raise InvalidInput(f"The arrays have no names. {SUBMISSION_FORM}")
    warnings = coverage_warnings(manifest, set(found), foreign)
    readers = {one.id: partial(_read_ids, found.get(one.id), one) for one in manifest.sequences}
    return Contents(manifest, readers, sum(file.size for file in found.values()), warnings)


def _read_ids(file: File | None, sequence: Sequence) -> Array:
    """By hand, since `numpy.load` would believe any size that a header states."""
    place, events = f"Sequence {shown(sequence.id)}", sequence.events or 0
    if file is None:
        return np.zeros(events, np.uint8)
    stream = io.BytesIO(data := file.read())
    try:
        is_old = npy.read_magic(stream) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(
            stream
        )
    except Exception:  # it evaluates a Python literal, which can fail in many ways
        raise InvalidInput(f"{place}: this is no NumPy array. {SUBMISSION_FORM}") from None
    if kind.kind not in "biuf":
        raise InvalidInput(f"{place}: the array holds {shown(kind)}. Ids must be integers.")
    if math.prod(shape) != events or events not in shape:
        raise InvalidInput(
            f"{place}: the array's shape is {shown(shape)}, but the sequence has {events:,} "
            "events. Give one id for each, in the recording's order, and 0 for none."
        )
    if len(data) - stream.tell() < events * kind.itemsize:
        raise InvalidInput(f"{place}: the array is cut short. Save it again.")
    return _checked_ids(np.frombuffer(data, kind, events, stream.tell()), place)


def _read_hdf5(file: File) -> EventLabels:
    import h5py  # slow to import, and few ground truths need it
    import hdf5plugin  # noqa: F401

    try:
        with h5py.File(io.BytesIO(file.read())) as content:
            if problems := column_problems(content, COLUMNS):
                raise InvalidInput(*(f"{file}: {problem}" for problem in problems))
            columns = {name: content[name] for name in COLUMNS}
            if any(one.external or one.is_virtual for one in columns.values()):
                raise InvalidInput(f"{file}: a dataset is missing, and lies in another file.")
            if len(columns["t"]) > limits.EVENTS:
                raise InvalidInput(f"{file} has more than the limit of {limits.EVENTS:,} events.")
            instances = _checked_ids(columns["instance"][:], f"{file}, `instance`")
            smallest = np.min_scalar_type(int(instances.max(initial=0)))
            return EventLabels(instances.astype(smallest), _window_starts(columns["t"], file))
    except OSError as error:
        raise InvalidInput(
            f"{file} is not an HDF5 file, or it is damaged ({shown(error, 150)})."
        ) from None


def _window_starts(times: Any, file: File) -> Array:
    starts, origin = [np.zeros(1, np.int64)], 0
    for first in range(0, len(times), BLOCK):
        block = times[first : first + BLOCK + 1]  # with the next one's first event
        if not _whole(block).all():
            raise InvalidInput(f"{file}: `t` must be whole microseconds.")
        block = block.astype(np.int64, copy=False)
        if (falls := block[1:] < block[:-1]).any():
            raise InvalidInput(
                f"{file}: `t` falls at event {first + falls.argmax() + 1}. Sort the events by "
                "time or, if the clock wrapped, use 64 bits."
            )
        origin = origin if first else int(block[0])
        begun, last = ((int(time) - origin) // WINDOW for time in block[[0, -1]])
        if last >= limits.FRAMES:
            raise InvalidInput(
                f"{file}: `t` spans more than the limit of {limits.FRAMES:,} windows of 25 ms. "
                "It must be microseconds."
            )
        starts.append(first + block.searchsorted(origin + WINDOW * np.arange(begun + 1, last + 1)))
    return np.append(np.concatenate(starts), len(times)) if len(times) else starts[0]


def _checked_ids(ids: Array, place: str) -> Array:
    for first in range(0, len(ids), BLOCK):
        block = ids[first : first + BLOCK]
        if not (valid := _whole(block) & (block >= 0)).all():
            raise InvalidInput(
                f"{place}, event {first + valid.argmin()}: the id is {block[valid.argmin()]}. "
                "Ids are whole numbers from 1 up, and 0 means none."
            )
    return ids


def _whole(values: Array) -> Array:
    if values.dtype.kind != "f":
        return np.ones(len(values), bool)
    whole: Array = (values == np.floor(values)) & (np.abs(values) < np.float64(2**53))
    return whole


def _sample(manifest: Manifest) -> bytes:
    """An id for the first event of each sequence."""

    def array(sequence: Sequence) -> tuple[str, bytes]:
        np.save(content := io.BytesIO(), np.eye(1, sequence.events or 0, dtype=np.uint8)[0])
        return f"{sequence.id}.npy", content.getvalue()

    return zipped(map(array, manifest.sequences))


def _instructions(manifest: Manifest) -> Instructions:
    first = manifest.sequences[0].id
    return Instructions(
        "One `.npz` with an integer array for each sequence. It gives each event the id of its "
        "track, in the recording's order, and 0 for none. Windows of 25 ms count as frames.",
        f'numpy.savez_compressed("results.npz", **{{"{first}": ids, …}})',
        RECIPE.format(first),
    )


EVENTS = Format(
    "events", "an array of ids",
    lambda files: LIKELY * any(file.suffix in TRUTH_SUFFIXES for file in files),
    read_truth, read_submission, _sample, _instructions,
    ".npz", (".npy", ".npz"), r"\.(h5|hdf5)$|seqmap", named_suffix=".npy", needs_hdf5=True,
    geometry="events",
)  # fmt: skip
