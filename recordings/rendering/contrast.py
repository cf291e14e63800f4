"""Contrast enhancement of 8-bit grey images."""

import cv2

from evaluator.support.arrays import Array


def equalize(gray: Array) -> Array:
    return cv2.equalizeHist(gray)


def clahe(gray: Array, clip_limit: float = 2.0, tiles: int = 8) -> Array:
    return cv2.createCLAHE(clip_limit, (tiles, tiles)).apply(gray)
