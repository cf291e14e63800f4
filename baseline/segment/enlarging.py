"""A network's coarse logits become a mask in the frame's pixels."""

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings import Mask

MARGIN = 0.15  # how far a mask may reach past its box, as a share of the longer side


def padded(boxes: Array) -> Array:
    margins = MARGIN * (boxes[..., 2:] - boxes[..., :2]).max(axis=-1, keepdims=True) + 2
    padded: Array = boxes + margins * [-1, -1, 1, 1]
    return padded


def enlarged(logits: Array, box: Array, window: Array) -> Mask:
    """The mask around a box, from logits that cover `window`."""
    near, far = np.tile(window[:2], 2), np.tile(window[2:], 2)
    left, top, right, bottom = padded(box).clip(near, far).astype(int).tolist()
    step = logits.shape[::-1] / (window[2:] - window[:2])
    to_logits = np.c_[np.diag(step), (np.array([left, top]) - window[:2] + 0.5) * step - 0.5]
    if left >= right or top >= bottom:
        return Mask.crop(np.zeros((0, 0)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = right - left, bottom - top
    pixels = cv2.warpAffine(logits, to_logits, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Mask.crop(pixels > 0, top, left)
