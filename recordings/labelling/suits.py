"""Which suit, if any, each pixel of a colour frame shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel
from recordings.files.images import read_image

MOST_COLOURS = 36
SQUARE = np.ones((3, 3), np.uint8)
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What counts as a suit's colour: the paper's alpha, sigma, phi and tau."""

    hue: Annotated[float, msgspec.Meta(gt=0, le=180)] = 10  # degrees to either side
    saturation: Percent = 50
    value: Percent = 10
    smallest: Annotated[int, msgspec.Meta(ge=0)] = 10  # pixels of a component


def read_static_mask(path: Path, size: tuple[int, int]) -> Array:
    """True where people may be, which is where the image is bright."""
    mask: Array = read_image(path, size).max(axis=2) > 127
    if not mask.any():
        raise InvalidInput(f"{path} is dark all over. Paint it white where people may be.")
    return mask


def find_suits(
    image: Array, hues: Array, thresholds: Thresholds, static_mask: Array | None = None
) -> Array:
    """(height, width) uint8: n for the nth of the ascending `hues`, and 0 for none."""
    size = image.shape[:2]
    labels, planes = np.zeros(size, np.uint8), np.empty((len(hues), *size), np.uint8)
    limits = thresholds.hue, thresholds.saturation, thresholds.value
    _select(cv2.split(image), np.asarray(hues, np.float32), np.array(limits, np.float32), planes)
    claimed = np.zeros(size, bool)
    for number, plane in enumerate(planes, 1):
        opened = cv2.morphologyEx(plane, cv2.MORPH_OPEN, SQUARE)
        left, top, width, height = cv2.boundingRect(opened)
        if not width:
            continue
        window = np.s_[top : top + height, left : left + width]
        own = opened[window] & ~claimed[window]
        claimed[window] |= own.view(bool)
        _, components, facts, _ = cv2.connectedComponentsWithStats(own)
        is_kept = facts[:, cv2.CC_STAT_AREA] >= thresholds.smallest
        is_kept[0] = False
        labels[window][is_kept[components]] = number
    return labels if static_mask is None else labels * static_mask


@kernel
def _select(channels: Sequence[Array], hues: Array, limits: Array, planes: Array) -> None:
    """Marks the pixels of each hue. OpenCV's hues are either too coarse or too slow."""
    (reach, least_saturation, least_value), (count, height, width) = limits, planes.shape
    row, none, single = np.empty(width, np.float32), np.float32(np.nan), np.float32
    for y in range(height):
        reds, greens, blues = channels[0][y], channels[1][y], channels[2][y]
        for x in range(width):
            red, green, blue = single(reds[x]), single(greens[x]), single(blues[x])
            value = max(red, green, blue)
            spread = value - min(red, green, blue)
            turn = (
                blue - red + single(2) * spread
                if value == green
                else red - green + single(4) * spread
            )
            hue = single(60) * (green - blue if value == red else turn) / spread
            is_colourful = single(100) * spread > least_saturation * value
            row[x] = (
                hue if is_colourful & (single(100) * value > single(255) * least_value) else none
            )
        for suit in range(count):
            plane, own = planes[suit, y], hues[suit]
            for x in range(width):
                apart = abs(row[x] - own)
                plane[x] = (apart <= reach) | (abs(apart - single(360)) <= reach)
