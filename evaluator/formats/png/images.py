"""One PNG's size and pixels."""

import io
import struct
from typing import NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from evaluator.errors import InvalidInput, shown
from evaluator.formats.file_kinds import kind_of
from evaluator.support.arrays import Array

START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
FIELDS = struct.Struct(">IIBB2xB")
GREY, PALETTE = 0, 3
HOW_TO_SAVE = (
    "Save each object's id as the index into a palette, as with Pillow: `image = "
    "Image.fromarray(ids.astype('uint8')); image.putpalette(colours); image.save(path)`."
)


class Header(NamedTuple):
    width: int
    height: int
    bits: int
    kind: int
    is_interlaced: int

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def mode(self) -> str:
        """As Pillow names it."""
        return "P" if self.kind == PALETTE else "I;16" if self.bits == 16 else "L"


def header_of(data: bytes) -> Header:
    """Refuses what is no PNG, or has colours."""
    if not data.startswith(START) or len(data) < len(START) + FIELDS.size:
        kind = "" if data.startswith(START[:4]) else (kind_of(data) or [""])[0]
        raise InvalidInput(f"the file is {kind or 'damaged'}, and no PNG. {HOW_TO_SAVE}")
    header = Header._make(FIELDS.unpack_from(data, len(START)))
    if header.kind not in (GREY, PALETTE):
        raise InvalidInput(f"the image has colours or opacity, which are no ids. {HOW_TO_SAVE}")
    return header


def pixels_of(data: bytes, header: Header) -> tuple[Array, int]:
    """The values, and how many columns of zeros stand before them. 1-bit grey gives 0 and 255."""
    if (rows := _plain_rows(data, header)) is not None:
        return rows, 1
    from PIL.PngImagePlugin import PngImageFile  # and not `open`, so that no other decoder runs

    try:
        with PngImageFile(io.BytesIO(data)) as image:
            if (image.size[::-1], image.mode in ("1", "L", "P", "I;16")) != (header.size, True):
                raise ValueError("it has a second header")
            return np.asarray(image.convert("L") if image.mode == "1" else image), 0
    except (OSError, SyntaxError, ValueError, struct.error) as error:
        raise InvalidInput(f"the PNG is damaged ({shown(error)}). Save it again.") from None


def _plain_rows(data: bytes, header: Header) -> Array | None:
    """Palette images are stored as they are, with a 0 before each row. Pillow is far slower."""
    if header.bits != 8 or header.is_interlaced:
        return None
    parts, place = [], 8
    while place + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, place)
        if name == b"IDAT":
            parts.append(data[place + 8 : place + 8 + length])
        place += 12 + length
    size, inflater = header.height * (header.width + 1), zlib_ng.decompressobj()
    try:
        content = inflater.decompress(b"".join(parts), size + 1)
    except zlib_ng.error:  # type: ignore[misc]
        return None
    if len(content) != size or not inflater.eof or any(content[:: header.width + 1]):
        return None
    return np.frombuffer(content, np.uint8).reshape(header.height, -1)
