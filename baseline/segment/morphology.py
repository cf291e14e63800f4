from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Detection
from baseline.stages import Filter
from evaluator.jit import Array
from recordings import Mask

SQUARE = np.ones((3, 3), np.uint8)


@dataclass
class Smooth(Filter):
    """Dilates and then erodes each mask with a 3x3 square."""

    dilations: int = 4
    erosions: int = 3

    def filter(self, detections: list[Detection], size: tuple[int, int]) -> list[Detection]:
        margin = self.dilations + 1
        for one in detections:
            if mask := one.mask:
                pixels: Array = np.pad(mask.pixels, margin).view(np.uint8)
                pixels = cv2.dilate(pixels, SQUARE, iterations=self.dilations)
                pixels = cv2.erode(pixels, SQUARE, iterations=self.erosions)
                one.mask = Mask.crop(pixels, mask.top, mask.left).moved(-margin, -margin, size)
        return detections
