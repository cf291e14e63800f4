"""Opening an HDF5 file of the MouseSIS layout, and saying what is wrong with one."""

import os
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401 (adds Blosc, LZ4 and Zstandard to HDF5's filters)

from evaluator.errors import InvalidInput, listed, shown
from evaluator.jit import Array

SUFFIXES = (".h5", ".hdf5")
FRAME_COLUMNS = ("images", "img_ts", "img2event")
EVENT_COLUMNS = ("t", "x", "y", "p")
CACHE_BYTES = 2**29


def open_file(path: Path) -> h5py.File:
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        cause = (
            os.strerror(error.errno)
            if error.errno
            else f"it is not an HDF5 file, or it is cut short ({shown(error, 150)})"
        )
        raise InvalidInput(f"{path}: {cause}.") from None
    if problems := _missing(file) or _wrong_types(file) or _wrong_lengths(file):
        file.close()
        raise InvalidInput(*(f"{path}: {problem}" for problem in problems))
    return file


def open_dataset(file: h5py.File, name: str) -> h5py.Dataset:
    """With room for the chunks around one entry, which would else be unpacked again and again."""
    entries = (file[name].chunks or [1])[0]
    needed = 2 * entries * file[name].nbytes // max(len(file[name]), 1)
    if entries == 1 or needed < 2**20:
        return file[name]
    access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
    access.set_chunk_cache(100_003, min(needed, CACHE_BYTES), 0)
    return h5py.Dataset(h5py.h5d.open(file.id, name.encode(), access), readonly=True)


def read(dataset: h5py.Dataset, which: int | slice) -> Array:
    try:
        values: Array = dataset[which]
    except OSError as error:
        raise InvalidInput(
            f"{dataset.file.filename}: `{dataset.name[1:]}` is damaged ({shown(error, 150)})."
        ) from None
    return values


def _missing(file: h5py.File) -> list[str]:
    return [
        f"the dataset `{name}` is missing. The file has {listed(file) or 'nothing'}."
        for name in FRAME_COLUMNS + EVENT_COLUMNS
        if not isinstance(file.get(name), h5py.Dataset)
    ]


def _wrong_types(file: h5py.File) -> list[str]:
    problems = [
        f"`{name}` must be a flat array of numbers, not {file[name].shape} {file[name].dtype}."
        for name in FRAME_COLUMNS[1:] + EVENT_COLUMNS
        if file[name].ndim != 1 or file[name].dtype.kind not in "biuf"
    ]
    images = file["images"]
    if images.ndim < 3 or images.shape[3:] not in [(), (1,), (3,)] or images.dtype != "uint8":
        problems.append(
            f"`images` must be (frames, height, width, 3) uint8, not {images.shape} {images.dtype}."
        )
    return problems


def _wrong_lengths(file: h5py.File) -> list[str]:
    return [
        f"`{name}` has {len(file[name]):,} entries, but `{first}` has {len(file[first]):,}."
        for first, *others in (FRAME_COLUMNS, EVENT_COLUMNS)
        for name in others
        if len(file[name]) != len(file[first])
    ]
