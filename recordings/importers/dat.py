"""Prophesee DAT files. Faery's decoder overwrites every time that falls, so it is not used."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, shown
from recordings.events.columns import Batch, Events, Source
from recordings.files.kinds import it_is
from recordings.progress import warn
from recordings.storage.stream import BLOCK, unwrapped

EVENT_2D, EVENT_CD = b"\x00\x08", b"\x0c\x08"  # a type, and the bytes in one event
ADDRESS_BITS = {"1": (9, 8), "2": (14, 14)}  # of x and of y, by version; the polarity follows
RECORD_BYTES = 8


@contextmanager
def open_dat(path: Path, size: tuple[int, int] | None) -> Iterator[Source]:
    """Opens a DAT file. `size` serves if its header states none."""
    with path.open("rb") as file:
        header = _header(file)
        if not header:
            raise InvalidInput(
                f"{path} is no Prophesee DAT file, which begins with lines of `%`.{it_is(path)}"
            )
        if (kind := file.read(2)) not in (EVENT_2D, EVENT_CD):
            raise InvalidInput(
                f"{path} holds no pixel events: its type and event size are {list(kind)}, not "
                f"[12, 8] or [0, 8].{it_is(path)} Use the file that ends in _cd.dat or _td.dat."
            )
        version = header.get("version", "2")
        if version not in ADDRESS_BITS:
            raise InvalidInput(f"{path} is DAT version {shown(version)}. Only 1 and 2 are read.")
        if not (size := _stated_size(header) or size):
            raise InvalidInput(f"{path} states no size. Give the sensor's --size, such as 304x240.")
        if not 0 < min(size) <= max(size) <= limits.FRAME_SIDE:
            raise InvalidInput(f"{path} states a size of {size[1]}x{size[0]}. Correct its header.")
        yield Source(size, unwrapped(_batches(path, file, *ADDRESS_BITS[version])))


def _header(file: BinaryIO) -> dict[str, str]:
    header = {}
    while file.read(1) == b"%":
        key, _, value = file.readline().decode("latin-1").strip().lower().partition(" ")
        header[key] = value.strip()
    file.seek(max(file.tell() - 1, 0))
    return header


def _stated_size(header: dict[str, str]) -> tuple[int, int] | None:
    text = header.get("geometry", f"{header.get('width')}x{header.get('height')}")
    sides = re.fullmatch(r"([0-9]+)x([0-9]+)", text)
    return (int(sides[2]), int(sides[1])) if sides else None


def _batches(path: Path, file: BinaryIO, x_bits: int, y_bits: int) -> Iterator[Batch]:
    while data := file.read(BLOCK * RECORD_BYTES):
        count, rest = divmod(len(data), RECORD_BYTES)
        if rest:
            warn(f"{path} is cut short inside its last event, which is left out.")
        if count:
            t, address = np.frombuffer(data, "<u4", 2 * count).reshape(-1, 2).T
            x, y = address & (2**x_bits - 1), address >> x_bits & (2**y_bits - 1)
            yield Batch(Events(x, y, t, address >> (x_bits + y_bits) & 1))
