from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Frame
from baseline.stages import FrameStage, Positive
from baseline.support.survey import MOUSE
from evaluator.support.arrays import Array
from recordings import Mask, Recording

SQUARE = np.ones((3, 3), np.uint8)
LEVELS = 70  # for each unit of a mouse's darkness. Bytes are thrice as quick to filter.
HALF = 0.55  # of a streak's height: where its edge lies


@dataclass
class Tails(FrameStage):
    """Gives each body the thin streaks of darkness that touch it. Its box stays the body's.

    The options are those for a mouse in MouseSIS, and are scaled to the survey's animals.
    """

    view: str = "darkness"
    threshold: float = 0.35
    width: Positive = 0.013  # of the frame's: more than any tail's
    shortest: float = 0.025  # of the frame's width, too

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for frame in frames:
            if bodies := [one for one in frame.detections if one.mask]:
                owners = np.zeros(frame.size, np.uint16)
                for number, mask in enumerate((one.shape(frame.size) for one in bodies), 1):
                    owners[mask.window][mask.pixels] = number
                for owner, tail in self._tails(frame, owners):
                    one = bodies[owner - 1]
                    free = Mask(tail.top, tail.left, tail.pixels & (owners[tail.window] == 0))
                    one.mask = _union(one.shape(frame.size), free)
            yield frame

    def _tails(self, frame: Frame, owners: Array) -> Iterator[tuple[int, Mask]]:
        darkness, survey = frame.view(self.view), frame.survey or MOUSE
        whole = np.sqrt(survey.area / MOUSE.area * darkness.size * 16 / 9)  # a mouse's frame
        side, zoom = 2 * round(self.width * whole / 2) + 1, frame.size[1] / darkness.shape[1]
        least, gain = int(self.threshold * LEVELS), LEVELS * MOUSE.contrast / survey.contrast
        levels = cv2.addWeighted(darkness, gain, darkness, 0, LEVELS / 2, dtype=cv2.CV_8U)
        ridges = cv2.morphologyEx(levels, cv2.MORPH_TOPHAT, np.ones((side, side)))
        ridges = cv2.morphologyEx(ridges, cv2.MORPH_CLOSE, SQUARE)  # a rough floor breaks them up
        taken = cv2.resize(owners, darkness.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        thin = ((ridges > least) & (taken == 0)).view(np.uint8)
        for outline in cv2.findContours(thin, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            if max(width, height) < self.shortest * whole:
                continue
            corner = max(left - side, 0), max(top - side, 0)
            window = np.s_[corner[1] : top + height + side, corner[0] : left + width + side]
            own = np.zeros(thin[window].shape, np.uint8)
            cv2.fillPoly(own, [outline], 1, offset=(-corner[0], -corner[1]))
            near = taken[window][cv2.dilate(own, SQUARE, iterations=side // 2).view(bool)]
            if near.any():
                fine = cv2.resize(cv2.dilate(own, SQUARE) * ridges[window], None, fx=zoom, fy=zoom)
                right, down = (round(zoom * place) for place in corner)
                highest = cv2.dilate(fine, SQUARE, iterations=round(2 * zoom))
                streak = (fine > least) & (fine > cv2.convertScaleAbs(highest, alpha=HALF))
                owner = int(np.bincount(near)[1:].argmax()) + 1
                yield owner, Mask.crop(streak).moved(right, down, frame.size)


def _union(first: Mask, second: Mask) -> Mask:
    boxes = np.array([first.box, second.box])
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pixels = np.zeros((bottom - top, right - left), bool)
    for one in (first, second):
        pixels[Mask(one.top - top, one.left - left, one.pixels).window] |= one.pixels
    return Mask.crop(pixels, top, left)
