"""A colour sensor's packed bytes become an RGB image."""

from functools import cache

import cv2
import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel
from recordings.files.raw_frames import WHITE, RawFormat

LEVELS = 2**14  # of the table of gamma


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
    return cv2.merge(list(map(_shrunk, planes, (raw.red_scale, 1, raw.blue_scale), strict=True)))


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
