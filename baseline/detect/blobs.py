import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from baseline.frames import Detection, Frame, Survey, Untrackable
from baseline.stages import Count, FrameStage, Positive
from baseline.support.survey import MOUSE, disc
from evaluator.support.arrays import Array
from recordings import Mask, Recording

logger = logging.getLogger(__name__)

OUTLINE, CORE = 0.2, 0.25  # of the survey's contrast


@dataclass
class Blobs(FrameStage):
    """Connected patches of darkness, with their masks. Touching animals are one blob."""

    finds = True

    view: str = "darkness"
    threshold: float | None = None  # by default from the survey, like `animal`
    relative: float = 0.25  # of the darkest nearby, which keeps an animal's shadow out
    animal: Positive | None = None  # its area, as a share of the frame
    animals: Count | None = None  # their number, which tells that area better
    smallest: float = 0.12  # of an animal
    cleaning: Positive = 0.09  # the size of specks, bridges and holes to remove, in animal widths

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        found = None
        for frame in frames:
            darkness = frame.view(self.view)
            frame.survey = found = found or self._overridden(frame.survey or MOUSE, frame.size)
            frame.detections += self._find(darkness, frame, found)
            yield frame

    def _overridden(self, survey: Survey, size: tuple[int, int]) -> Survey:
        if survey.problem and not (self.animal and self.threshold):
            raise Untrackable(survey.problem)
        area = self.animal or survey.area
        if self.animals and survey.total and not self.animal:
            area = float(np.clip(area, *(survey.total / self.animals * np.array([0.8, 1.3]))))
        logger.info(
            "  Each covers about %s pixels.", f"{float(f'{area * np.prod(size):.2g}'):,.0f}"
        )
        return replace(
            survey,
            area=area,
            contrast=self.threshold / OUTLINE if self.threshold else survey.contrast,
        )

    def _find(self, darkness: Array, frame: Frame, survey: Survey) -> Iterator[Detection]:
        area = survey.area * darkness.size
        brush, wider = (disc(times * self.cleaning * np.sqrt(area)) for times in (1, 1.25))
        nearby = _darkest_nearby(darkness, np.sqrt(area))
        needed = (self.relative * nearby).clip(OUTLINE * survey.contrast, np.inf)
        needed = cv2.resize(needed, darkness.shape[::-1])
        dark = cv2.morphologyEx((darkness > needed).view(np.uint8), cv2.MORPH_CLOSE, wider)
        dark = cv2.morphologyEx(dark, cv2.MORPH_OPEN, brush)
        zoom = np.divide(frame.size, darkness.shape)[::-1]
        for outline in cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            share = (cv2.contourArea(outline) + cv2.arcLength(outline, True) / 2) / area
            left, top, width, height = cv2.boundingRect(outline)
            deepest = darkness[top : top + height, left : left + width].max()
            if share >= self.smallest and deepest >= CORE * survey.contrast:
                strength = _light(frame, outline) * np.expm1(-deepest) / np.expm1(-survey.contrast)
                score = min(
                    confidence(share), 0.25 + float(max(strength, deepest / survey.contrast))
                )
                corners = ((outline + 0.5) * zoom - 0.5).round().astype(np.int32)
                left, top, width, height = cv2.boundingRect(corners)
                pixels = np.zeros((height, width), np.uint8)
                cv2.fillPoly(pixels, [corners], 1, offset=(-left, -top))
                yield Detection.of_mask(Mask.crop(pixels, top, left), score, self.view)


def _light(frame: Frame, outline: Array) -> float:
    """Below 1 where the floor is dim, as on the walls that mirror an animal."""
    if (empty := frame.views.get("empty")) is None:
        return 1
    x, y = outline.mean(axis=(0, 1)).astype(int)
    return float(min((empty[y, x] + 1) / (empty[::16, ::16].mean() + 1), 1))


def _darkest_nearby(darkness: Array, animal_width: float) -> Array:
    """At a lower resolution."""
    step = max(round(animal_width / 6), 1)
    coarse = cv2.blur(darkness, (step, step))[step // 2 :: step, step // 2 :: step]
    return cv2.dilate(coarse, np.ones((5, 5)))


def confidence(share: float) -> float:
    """A detection's score, from its area as a share of a whole animal's."""
    return min(0.4 + share, 1)
