"""Labels move from the colour camera's pixels to the event camera's."""

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings.labelling.calibration import Rig
from recordings.labelling.suits import SQUARE


class LabelMap:
    def __init__(self, rig: Rig) -> None:
        height, width = rig.events.size
        pixels = np.mgrid[:width, :height].T.reshape(-1, 2)
        sources = np.vstack([rig.seen_in_colour(row) for row in np.array_split(pixels, 16)])
        self._sources = (
            sources.round().clip(-1, 2**15 - 1).astype(np.int16).reshape(height, width, 2)
        )
        self.coverage = float(self(np.ones(rig.colour.size, np.uint8)).mean())

    def __call__(self, labels: Array) -> Array:
        """The labels at the event camera's pixels. What the colour camera does not see is 0."""
        return cv2.remap(labels, self._sources, None, cv2.INTER_NEAREST)


def grown(labels: Array, pixels: int) -> Array:
    """Labels grown into the background, since most events lie on a person's moving outline."""
    for _ in range(pixels):
        labels = np.where(labels, labels, cv2.dilate(labels, SQUARE))
    return labels
