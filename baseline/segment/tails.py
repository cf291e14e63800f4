from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Frame
from baseline.segment.morphology import dilated
from baseline.stages import FrameStage, Positive
from evaluator.support.arrays import Array
from recordings import Mask, Recording


@dataclass
class Tails(FrameStage):
    """Gives each body the thin streaks of darkness that touch it. Its box stays the body's."""

    view: str = "darkness"
    threshold: float = 0.38
    width: Positive = 0.016  # of the frame's: more than any tail's
    shortest: float = 0.04  # of the frame's width, too

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for frame in frames:
            bodies = [one for one in frame.detections if one.mask]
            owners = np.zeros(frame.size, np.uint16)
            for number, one in enumerate(bodies, 1):
                owners[one.shape(frame.size).window][one.shape(frame.size).pixels] = number
            for tail, reach in self._streaks(frame.view(self.view), frame.size):
                near = np.bincount(owners[reach.window][reach.pixels])[1:]
                if near.any():
                    one = bodies[near.argmax()]
                    free = tail.pixels & (owners[tail.window] == 0)
                    one.mask = _union(one.shape(frame.size), Mask(tail.top, tail.left, free))
            yield frame

    def _streaks(self, darkness: Array, size: tuple[int, int]) -> Iterator[tuple[Mask, Mask]]:
        """The thin dark streaks, each with the surroundings in which its body must lie."""
        side = 2 * round(self.width * darkness.shape[1] / 2) + 1
        smooth = cv2.GaussianBlur(darkness, (0, 0), 0.5)
        ridges = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((side, side)))
        thin = (cv2.resize(ridges, size[::-1]) > self.threshold).view(np.uint8)
        count, pieces, facts, _ = cv2.connectedComponentsWithStats(thin)
        for n in range(1, count):
            left, top, width, height, _ = facts[n].tolist()
            if max(width, height) >= self.shortest * size[1]:
                streak = Mask(top, left, pieces[top : top + height, left : left + width] == n)
                yield streak, dilated(streak, size, side)


def _union(first: Mask, second: Mask) -> Mask:
    boxes = np.array([first.box, second.box])
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pixels = np.zeros((bottom - top, right - left), bool)
    for one in (first, second):
        pixels[Mask(one.top - top, one.left - left, one.pixels).window] |= one.pixels
    return Mask.crop(pixels, top, left)
