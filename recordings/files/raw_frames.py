"""A colour sensor's packed bytes become an RGB image. This is stage 1 of labelling."""

from functools import cache
from typing import Annotated

import cv2
import msgspec
import numpy as np

from evaluator import limits
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

WHITE = 2**12 - 1
LEVELS = 2**14  # of the table of gamma
Side = Annotated[int, msgspec.Meta(ge=4, le=limits.FRAME_SIDE, multiple_of=2)]
Scale = Annotated[float, msgspec.Meta(ge=0.9, le=1.1)]
Triple = tuple[float, float, float]


class RawFormat(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a sensor's bytes become colours. The defaults are Sony's IMX477 with binning."""

    width: Side = 2028
    height: Side = 1520
    stride: int | None = None  # bytes from row to row; by default the next multiple of 32
    pattern: Annotated[str, msgspec.Meta(pattern="(?i)^(BGGR|GBRG|GRBG|RGGB)$")] = "BGGR"
    black_level: Annotated[int, msgspec.Meta(ge=0, lt=WHITE)] = 256
    matrix: tuple[Triple, Triple, Triple] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))  # white balance too
    gamma: Annotated[float, msgspec.Meta(gt=0)] = 2.2
    crop: tuple[Side, Side] = (2000, 1500)  # width and height, from the middle
    red_scale: Scale = 1  # how much larger the lens draws red than green
    blue_scale: Scale = 1

    def __post_init__(self) -> None:
        if self.row_bytes < self.width * 3 // 2:
            raise ValueError(
                f"a row of {self.width} pixels needs a stride of {self.width * 3 // 2}"
            )
        if self.crop[0] > self.width or self.crop[1] > self.height:
            raise ValueError(f"`crop` must lie within {self.width}x{self.height}")

    @property
    def row_bytes(self) -> int:
        return self.stride or -(-self.width * 3 // 64) * 32

    @property
    def frame_bytes(self) -> int:
        return self.row_bytes * self.height


def develop(data: bytes | Array, raw: RawFormat) -> Array:
    """(height, width, 3) uint8, from one frame's bytes."""
    rows = np.frombuffer(data, np.uint8).reshape(raw.height, raw.row_bytes)
    mosaic = np.empty((raw.height, raw.width), np.uint16)
    _unpack(rows, raw.black_level, mosaic)
    linear = cv2.demosaicing(mosaic, getattr(cv2, f"COLOR_Bayer{raw.pattern.upper()}2RGB_EA"))
    (width, height), planes = raw.crop, np.empty((3, *raw.crop[::-1]), np.uint8)
    matrix = np.array(raw.matrix, np.float32) * ((LEVELS - 1) / (WHITE - raw.black_level))
    top, left = (raw.height - height) // 2, (raw.width - width) // 2
    _correct(linear.reshape(raw.height, -1), top, left, matrix, _gamma_table(raw.gamma), planes)
    return cv2.merge(list(map(_shrunk, planes, (raw.red_scale, 1, raw.blue_scale))))


@cache
def _gamma_table(gamma: float) -> Array:
    return np.round(255 * np.linspace(0, 1, LEVELS) ** (1 / gamma)).astype(np.uint8)


def _shrunk(plane: Array, scale: float) -> Array:
    if scale == 1:
        return plane
    height, width = plane.shape
    zoom = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, 1 / scale)
    return cv2.warpAffine(plane, zoom, (width, height), borderMode=cv2.BORDER_REPLICATE)


@kernel
def _unpack(rows: Array, black_level: int, mosaic: Array) -> None:
    """MIPI's RAW12: the high bytes of two pixels, then the second's and the first's low bits."""
    black = np.int32(black_level)
    for y in range(len(mosaic)):
        row, pixels = rows[y], mosaic[y]
        for pair in range(len(pixels) // 2):
            low = np.int32(row[3 * pair + 2])
            pixels[2 * pair] = max((np.int32(row[3 * pair]) << 4 | low & 15) - black, 0)
            pixels[2 * pair + 1] = max((np.int32(row[3 * pair + 1]) << 4 | low >> 4) - black, 0)


@kernel
def _correct(
    linear: Array, top: int, left: int, matrix: Array, gamma: Array, planes: Array
) -> None:
    """Crop, colour matrix and gamma. The loops are apart so that the first can use SIMD."""
    _, height, width = planes.shape
    levels, half, highest = np.empty(width, np.uint16), np.float32(0.5), np.float32(LEVELS - 1)
    for y in range(height):
        row = linear[top + y, 3 * left :]
        for channel in range(3):
            red, green, blue = matrix[channel]
            for x in range(width):
                level = red * row[3 * x] + green * row[3 * x + 1] + blue * row[3 * x + 2] + half
                levels[x] = np.int32(min(max(level, half), highest))
            plane = planes[channel, y]
            for x in range(width):
                plane[x] = gamma[levels[x]]
