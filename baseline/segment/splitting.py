"""Touching animals, told apart by where their tracks were."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from baseline.detect.blobs import ANIMAL_SHARE, confidence
from baseline.frames import Detection, Frame
from baseline.segment.ellipses import Ellipse, cover, points_of
from baseline.stages import FrameStage, Positive
from evaluator.support.arrays import Array
from recordings import Mask, Recording

MOST_IN_A_BLOB = 20
POINTS_PER_ANIMAL = 250
WHOLE = 0.75  # of the usual area: a smaller animal is partly hidden
LEARNING = 0.1  # how quickly an animal's own area follows that of its mask
NEWCOMER_DOUBT = 20.0


@dataclass
class Split(FrameStage):
    """Fits one ellipse for each animal in a blob, starting from where its track was heading.

    The tracker comes later, but it has marked a frame's detections by the time that it asks
    for the next one.
    """

    animal: Positive = ANIMAL_SHARE  # a first guess, which lone animals then correct
    least: Positive = 0.6  # of an animal's area: what each part must get on average
    most: float = 1.65  # more than this means that a further animal is in the blob
    memory: int = 6  # frames for which an animal under another is still expected

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        guess = self.animal * recording.size[0] * recording.size[1]
        lone_areas = deque([guess] * 10, maxlen=200)
        known: dict[int, _Animal] = {}
        for frame in frames:
            area = float(np.median(lone_areas))
            step = max(1, round(np.sqrt(area / POINTS_PER_ANIMAL)))
            blobs = [one.shape(frame.size) for one in frame.detections]
            points = [points_of(blob, step) for blob in blobs]
            all_seeds = _seeds(points, [one.expected(frame.index) for one in known.values()])
            bodies: dict[Detection, Ellipse] = {}
            for one, blob, own, seeds in zip(
                frame.detections, blobs, points, all_seeds, strict=True
            ):
                animals = self._count(blob.area / area, len(seeds))
                if animals > 1:
                    fitted = _fit(blob, own, seeds[:animals], animals, area)
                    for mask, body in _divide(blob, fitted):
                        score = confidence(mask.area / area)
                        bodies[Detection.of_mask(mask, score, one.view)] = body
                    continue
                size = seeds[0].area if seeds else area
                if len(seeds) == 1 and blob.area > guess / 2:
                    lone_areas.append(blob.area)
                    if blob.area > WHOLE * area:
                        size += LEARNING * (blob.area - size)
                bodies[one] = Ellipse.around(own, size)
            frame.detections = list(bodies)
            yield frame
            for one, body in bodies.items():
                if one.track is not None:
                    known[one.track] = _Animal.seen(body, frame.index, known.get(one.track))
            known = {n: one for n, one in known.items() if frame.index - one.frame <= self.memory}

    def _count(self, areas: float, tracks: int) -> int:
        fewest = int(np.ceil(areas - self.most + 1))
        return min(max(min(tracks, int(areas / self.least)), fewest), MOST_IN_A_BLOB)


@dataclass(frozen=True)
class _Animal:
    body: Ellipse
    frame: int
    speed: complex

    @staticmethod
    def seen(body: Ellipse, frame: int, before: "_Animal | None") -> "_Animal":
        if not before:
            return _Animal(body, frame, 0)
        step = (body.centre - before.body.centre) / (frame - before.frame)
        return _Animal(body, frame, (step + before.speed) / 2)

    def expected(self, frame: int) -> Ellipse:
        return replace(self.body, centre=self.body.centre + self.speed * (frame - self.frame))


def _seeds(blobs: list[Array], expected: list[Ellipse]) -> list[list[Ellipse]]:
    """For each blob, the animals that lie in it more than in any other, the surest first."""
    overlaps = np.array([[(one.distances(blob) < 1).sum() for blob in blobs] for one in expected])
    seeds: list[list[Ellipse]] = [[] for _ in blobs]
    for n in np.argsort(-overlaps.max(axis=1)) if overlaps.size else []:
        if overlaps[n].any():
            seeds[overlaps[n].argmax()].append(expected[n])
    return seeds


def _fit(
    blob: Mask, points: Array, seeds: list[Ellipse], animals: int, area: float
) -> list[Ellipse]:
    """An ellipse for each animal. One with no track starts where the others explain least."""
    starts = list(seeds)
    while len(starts) < animals:
        others = starts or [Ellipse.around(points, area)]
        end = points[np.min([one.distances(points) for one in others], axis=0).argmax()]
        starts.append(Ellipse.around(points[np.abs(points - end) ** 2 < area], area))
    return cover(blob, starts, [1.0] * len(seeds) + [NEWCOMER_DOUBT] * (animals - len(seeds)))


def _divide(blob: Mask, ellipses: list[Ellipse]) -> Iterator[tuple[Mask, Ellipse]]:
    """A mask for each ellipse, of the pixels that are nearest to it or inside it."""
    points = points_of(blob)
    distances = np.array([one.distances(points) for one in ellipses])
    for ellipse, members in zip(ellipses, distances <= distances.min(axis=0).clip(1), strict=True):
        pixels = np.zeros_like(blob.pixels)
        pixels[blob.pixels] = members
        count, pieces, facts, _ = cv2.connectedComponentsWithStats(pixels.view(np.uint8))
        if count > 1:
            largest = 1 + facts[1:, cv2.CC_STAT_AREA].argmax()
            yield Mask.crop(pieces == largest, blob.top, blob.left), ellipse
