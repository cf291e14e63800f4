from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Detection
from baseline.stages import Filter
from evaluator.support.arrays import Array
from recordings import Mask

SQUARE = np.ones((3, 3), np.uint8)


@dataclass
class Smooth(Filter):
    """Dilates and then erodes each mask with a 3x3 square."""

    dilations: int = 4
    erosions: int = 3

    def filter(self, detections: list[Detection], size: tuple[int, int]) -> list[Detection]:
        for one in detections:
            if one.mask:
                one.mask = dilated(one.mask, size, self.dilations, self.erosions)
        return detections


def dilated(mask: Mask, size: tuple[int, int], dilations: int, erosions: int = 0) -> Mask:
    margin = dilations + 1
    pixels: Array = np.pad(mask.pixels, margin).view(np.uint8)
    pixels = cv2.dilate(pixels, SQUARE, iterations=dilations)
    pixels = cv2.erode(pixels, SQUARE, iterations=erosions)
    return Mask.crop(pixels, mask.top, mask.left).moved(-margin, -margin, size)
