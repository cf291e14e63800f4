"""What an animal looks like from above when it stands straight, with its nose to the right."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from evaluator.support.arrays import Array
from recordings.simulation.textures import blurred, clouds

# Pixels at 1280x720: places along the spine, and half the body's width there.
SPINE = [-64, -60, -48, -25, 0, 22, 36, 48, 62, 73, 76]
HALF_WIDTHS = [0, 13, 28, 36, 34, 27, 21, 19, 12, 4, 0]
SHADOW_BLUR = 11


def sprite(shade: Array, cover: Array, scale: float) -> Array:
    """(height, width, 3): how much light is reflected, how much is covered, and the shadow."""
    margin = int(2.5 * SHADOW_BLUR * scale) + 2
    shade, cover = np.pad(shade, margin, "edge"), np.pad(cover, margin)
    return np.dstack([shade, cover, blurred(cover, SHADOW_BLUR * scale)]).astype(np.float32)


def random_body(random: np.random.Generator, scale: float) -> Array:
    rows, columns = int(42 * scale) + 1, int(78 * scale) + 1
    across, along = np.mgrid[-rows : rows + 1, -columns : columns + 1] / scale
    size = 2 * rows + 1, 2 * columns + 1
    widths = PchipInterpolator(SPINE, HALF_WIDTHS)(along.clip(SPINE[0], SPINE[-1]))
    widths *= random.uniform(0.9, 1.08) * (1 + 0.025 * clouds(random, size, 14 * scale))
    depth = np.minimum(widths - np.abs(across), np.minimum(along - SPINE[0], SPINE[-1] - along))
    roundness = np.sqrt(np.clip(1 - (across / (widths + 1)) ** 2, 0, 1))
    patches = 0.2 * clouds(random, size, 22 * scale) + 0.1 * clouds(random, size, 3 * scale)
    gloss = np.exp(-(((along - random.uniform(-35, 5)) / 22) ** 2) - (across / 11) ** 2)
    shade = (0.6 + 0.45 * roundness + random.uniform(0.2, 0.9) * gloss) * np.exp(patches)
    shade *= random.uniform(0.07, 0.115)
    for side in (-1, 1):
        ear = 7.5 - np.hypot(along - 43, across - side * 17)
        depth = np.maximum(depth, ear)
        shade += random.uniform(0.08, 0.25) * np.clip(ear / 5, 0, 1)
    return sprite(shade, np.clip(depth * scale + 0.5, 0, 1), scale)
