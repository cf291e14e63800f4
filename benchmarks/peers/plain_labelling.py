"""The N-MuPeTS paper's steps in straightforward NumPy and OpenCV. The tests compare with it too."""

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings.files.raw_frames import RawFormat
from recordings.labelling.calibration import Rig
from recordings.labelling.suits import Thresholds


def develop_plainly(data: bytes, raw: RawFormat) -> Array:
    rows = np.frombuffer(data, np.uint8).reshape(raw.height, -1)[:, : raw.width * 3 // 2]
    rows = rows.astype(np.uint16)
    mosaic = np.empty((raw.height, raw.width), np.uint16)
    mosaic[:, ::2] = rows[:, ::3] << 4 | rows[:, 2::3] & 15
    mosaic[:, 1::2] = rows[:, 1::3] << 4 | rows[:, 2::3] >> 4
    dark = mosaic.clip(raw.black_level) - np.uint16(raw.black_level)
    linear = cv2.demosaicing(dark, getattr(cv2, f"COLOR_Bayer{raw.pattern}2RGB_EA"))
    mixed = cv2.transform(linear / np.float32(4095 - raw.black_level), np.array(raw.matrix))
    image: Array = np.round(255 * mixed.clip(0, 1) ** np.float32(1 / raw.gamma)).astype(np.uint8)
    (width, height), edge = raw.crop, cv2.BORDER_REPLICATE
    top, left = (raw.height - height) // 2, (raw.width - width) // 2
    image = image[top : top + height, left : left + width].copy()
    for channel, scale in ((0, raw.red_scale), (2, raw.blue_scale)):
        zoom = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, 1 / scale)
        image[..., channel] = cv2.warpAffine(image[..., channel], zoom, raw.crop, borderMode=edge)
    return image


def find_suits_plainly(image: Array, hues: Array, thresholds: Thresholds) -> Array:
    hue, saturation, value = cv2.split(cv2.cvtColor(image / np.float32(255), cv2.COLOR_RGB2HSV))
    is_vivid = (saturation > thresholds.saturation / 100) & (value > thresholds.value / 100)
    labels = np.zeros(hue.shape, np.uint8)
    for number, own in reversed(list(enumerate(hues.tolist(), 1))):
        apart = np.abs(hue - own)
        near = (np.minimum(apart, 360 - apart) <= thresholds.hue) & is_vivid
        opened = cv2.morphologyEx(near.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        labels[opened > 0] = number
    for number in range(1, len(hues) + 1):
        _, components, facts, _ = cv2.connectedComponentsWithStats(
            (labels == number).view(np.uint8)
        )
        for small in np.flatnonzero(facts[:, cv2.CC_STAT_AREA] < thresholds.smallest):
            left, top, width, height, _ = facts[small]
            window = np.s_[top : top + height, left : left + width]
            labels[window][components[window] == small] = 0
    return labels


class PlainMap:
    """Three warps for each frame. The lenses' maps are worked out once, as anyone would."""

    def __init__(self, rig: Rig) -> None:
        colour, events, self._homography = rig.colour, rig.events, rig.homography
        self._size = events.size[::-1]
        self._undistort = cv2.initUndistortRectifyMap(
            colour.matrix,
            colour.distortion,
            np.eye(3),
            colour.matrix,
            colour.size[::-1],
            cv2.CV_32FC1,
        )
        self._distort = cv2.initInverseRectificationMap(
            events.matrix, events.distortion, np.eye(3), events.matrix, self._size, cv2.CV_32FC1
        )

    def __call__(self, labels: Array) -> Array:
        plain = cv2.remap(labels, *self._undistort, cv2.INTER_NEAREST)
        warped = cv2.warpPerspective(plain, self._homography, self._size, flags=cv2.INTER_NEAREST)
        return cv2.remap(warped, *self._distort, cv2.INTER_NEAREST)
