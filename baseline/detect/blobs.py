from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Detection, Frame
from baseline.stages import FrameStage, Positive
from evaluator.support.arrays import Array
from recordings import Mask, Recording

ANIMAL_SHARE = 0.0068  # of the frame: the body of a mouse in MouseSIS


@dataclass
class Blobs(FrameStage):
    """Connected patches of darkness, with their masks. Touching animals are one blob."""

    finds = True

    view: str = "darkness"
    threshold: float = 0.58
    relative: float = 0.28  # of the darkest nearby, which keeps an animal's shadow out
    animal: Positive = ANIMAL_SHARE
    smallest: float = 0.12  # of an animal
    cleaning: Positive = 0.13  # the size of specks, bridges and holes to remove, in animal widths

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for frame in frames:
            frame.detections += self._find(frame.view(self.view), frame.size)
            yield frame

    def _find(self, darkness: Array, size: tuple[int, int]) -> Iterator[Detection]:
        area = self.animal * darkness.size
        side = 2 * round(self.cleaning * np.sqrt(area) / 2) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        needed = np.maximum(
            self.relative * _darkest_nearby(darkness, np.sqrt(area)), self.threshold
        )
        dark = cv2.morphologyEx((darkness > needed).view(np.uint8), cv2.MORPH_CLOSE, disc)
        dark = cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc)
        zoom = np.divide(size, darkness.shape)[::-1]
        for outline in cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            share = cv2.contourArea(outline) / area
            if share >= self.smallest:
                corners = ((outline + 0.5) * zoom - 0.5).round().astype(np.int32)
                left, top, width, height = cv2.boundingRect(corners)
                pixels = np.zeros((height, width), np.uint8)
                cv2.fillPoly(pixels, [corners], 1, offset=(-left, -top))
                yield Detection.of_mask(Mask.crop(pixels, top, left), confidence(share), self.view)


def _darkest_nearby(darkness: Array, animal_width: float) -> Array:
    cells = np.maximum(np.array(darkness.shape[::-1]) * 6 // animal_width, 1).astype(int).tolist()
    coarse = cv2.dilate(cv2.resize(darkness, cells, interpolation=cv2.INTER_AREA), np.ones((5, 5)))
    return cv2.resize(coarse, darkness.shape[::-1])


def confidence(share: float) -> float:
    """A detection's score, from its area as a share of a whole animal's."""
    return min(0.4 + share, 1)
