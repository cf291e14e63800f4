"""HDF5 files of the MouseSIS layout: their datasets, and what is wrong with one."""

import math
import os
from contextlib import suppress
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401 (adds Blosc, LZ4 and Zstandard to HDF5's filters)
import numpy as np
from zlib_ng import zlib_ng

from evaluator.errors import InvalidInput, shown
from evaluator.formats.events.columns import column_problems, missing_datasets
from evaluator.support.arrays import Array
from recordings.files.kinds import it_is

SUFFIXES = (".h5", ".hdf5")
FRAME_COLUMNS: tuple[str, ...] = ("images", "img_ts", "img2event")
EVENT_COLUMNS = ("t", "x", "y", "p")
CACHE_BYTES = 2**29
EVENTS_PER_CHUNK = 2**15
GZIP = {"compression": "gzip", "compression_opts": 1}  # which every HDF5 reader has


def open_file(path: Path, frames: bool = True) -> h5py.File:
    """Opens and checks a recording's file. Without `frames`, events alone will do."""
    file = open_any(path)
    try:
        if "events/t" in file and "t" not in file:
            raise InvalidInput(
                f"{path} holds events as DSEC does. Make a recording of it with "
                "`python -m recordings convert`."
            )
        require(file, EVENT_COLUMNS, frames)
    except InvalidInput:
        file.close()
        raise
    return file


def open_any(path: Path) -> h5py.File:
    try:
        return h5py.File(path, "r")
    except OSError as error:
        if error.errno:
            raise InvalidInput(f"{path}: {os.strerror(error.errno)}.") from None
        if h5py.is_hdf5(path) or not (kind := it_is(path)):
            cause = f", or it is cut short ({shown(error, 150)})."
        else:
            cause = f".{kind}"
        raise InvalidInput(f"{path}: it is not an HDF5 file{cause}") from None


def require(file: h5py.File, columns: tuple[str, ...], frames: bool = False) -> None:
    """Refuses a file that lacks these columns of events or, with `frames`, sound frames."""
    problems = missing_datasets(file, FRAME_COLUMNS * frames + columns)
    if not problems:
        problems = (_frame_problems(file) if frames else []) + column_problems(file, columns)
    if problems:
        raise InvalidInput(*(f"{file.filename}: {problem}" for problem in problems))


def open_dataset(file: h5py.File, name: str) -> h5py.Dataset:
    """A dataset with a cache for the chunks around one entry, so that they are unpacked once."""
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


def read_image(images: h5py.Dataset, index: int) -> Array:
    """One that is a gzipped chunk of its own goes to zlib-ng, which is thrice as fast as HDF5's."""
    shape, has_other_filters = images.shape[1:], images.fletcher32 or images.scaleoffset is not None
    if (images.chunks, images.compression, images.dtype) == ((1, *shape), "gzip", np.uint8):
        with suppress(Exception):  # `read` says what is wrong
            skipped, chunk = images.id.read_direct_chunk((index, *[0] * len(shape)))
            if not (skipped or has_other_filters):
                content = zlib_ng.decompressobj().decompress(chunk, math.prod(shape) + 1)
                return np.frombuffer(content, np.uint8).reshape(shape).copy()
    return read(images, index)


def new_column(file: h5py.File, name: str, kind: type) -> h5py.Dataset:
    """An empty column of events, to `append` to."""
    return file.create_dataset(
        name, (0,), kind, maxshape=(None,), chunks=(EVENTS_PER_CHUNK,), shuffle=True, **GZIP
    )


def append(dataset: h5py.Dataset, values: Array) -> None:
    start = len(dataset)
    dataset.resize(start + len(values), axis=0)
    dataset[start:] = values.astype(dataset.dtype, copy=False)


def _frame_problems(file: h5py.File) -> list[str]:
    images = file["images"]
    if images.ndim < 3 or images.shape[3:] not in [(), (1,), (3,)] or images.dtype != "uint8":
        found = f"{images.shape} {images.dtype}"
        return [f"`images` must be (frames, height, width, 3) uint8, not {found}."]
    return column_problems(file, FRAME_COLUMNS[1:], beside="images")
