"""Random patterns."""

import cv2
import numpy as np

from evaluator.support.arrays import Array


def clouds(random: np.random.Generator, size: tuple[int, int], grain: float) -> Array:
    """Smooth noise of about unit spread, with features `grain` pixels wide."""
    cells = [int(side / max(grain, 1)) + 2 for side in size]
    coarse = random.standard_normal(cells, np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def blurred(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)


def points(places: Array) -> Array:
    """Complex positions as OpenCV's drawing functions take them."""
    return np.stack([places.real, places.imag], axis=-1).round().astype(np.int32)
