"""Touching animals, told apart by where they were."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from statistics import median

import cv2
import numpy as np

from baseline.detect.blobs import confidence
from baseline.frames import Detection, Frame
from baseline.segment.ellipses import Ellipse, cover, likeness_to_ellipse, points_of
from baseline.stages import FrameStage, Positive
from baseline.support.matching import pairs
from baseline.support.survey import MOUSE
from evaluator.support.arrays import Array
from recordings import Mask, Recording

MOST_IN_A_BLOB = 20
POINTS_PER_ANIMAL = 250
WHOLE = 0.75  # of the usual area: a smaller animal is partly hidden
LARGEST = 2.0  # and no animal is larger
ELLIPTICAL = 0.9
LEARNING = 0.1  # how quickly an animal's own area follows that of its mask
NEWCOMER_DOUBT = 20.0
REACH = 2.5  # the farthest jump in a frame, as a multiple of the root of an animal's area
EMPTY_BLOB, ROOM = 1.0, 0.3  # what it is worth to take a blob, and room for a further animal


@dataclass
class Split(FrameStage):
    """Follows each animal from blob to blob, and fits an ellipse for each that shares one."""

    animal: Positive | None = None  # a first guess, which lone animals then correct
    least: Positive = 0.55  # of an animal's area: what each part must get on average
    most: float = 1.65  # more than this means that a further animal is in the blob
    memory: int = 6  # frames for which an animal under another is still expected

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        lone_areas: deque[float] = deque(maxlen=200)
        known: dict[int | None, _Animal] = {}
        numbers = count()
        for frame in frames:
            survey = frame.survey or MOUSE
            guess = (self.animal or survey.area) * recording.size[0] * recording.size[1]
            area = float(median([guess] * max(200 - len(lone_areas), 20) + [*lone_areas]))
            step = max(1, round(np.sqrt(area / POINTS_PER_ANIMAL)))
            blobs = [one.shape(frame.size) for one in frame.detections]
            points = [points_of(blob, step) for blob in blobs]
            expected = {number: one.expected(frame.index) for number, one in known.items()}
            all_seeds = self._seeds(points, [blob.area / area for blob in blobs], expected, area)
            bodies: dict[Detection, Ellipse] = {}
            as_one: set[int | None] = set()
            for one, blob, own, seeds in zip(
                frame.detections, blobs, points, all_seeds, strict=True
            ):
                newcomer = Ellipse.around(own, area, survey.slimness)
                animals, looks_like_one = self._count(
                    blob.area, area, [known[n] for n in seeds], own, step
                )
                seeds.sort(
                    key=lambda n: (
                        not known[n].was_alone,
                        abs(expected[n].centre - newcomer.centre),
                    )
                )
                del seeds[animals:]
                as_one.update(seeds * looks_like_one)
                lineages = [*seeds, *(next(numbers) for _ in range(animals - len(seeds)))]
                starts = [expected[n] for n in seeds]
                if animals > 1:
                    fitted = _fit(blob, own, starts, animals, newcomer)
                    for mask, body, lineage in zip(
                        _divide(blob, fitted), fitted, lineages, strict=True
                    ):
                        if mask:
                            part = Detection.of_mask(
                                mask, min(confidence(mask.area / area), one.score), one.view
                            )
                            part.lineage, part.body = (
                                lineage,
                                (body.centre.real, body.centre.imag, mask.area, part.score),
                            )
                            bodies[part] = body
                    continue
                size, is_whole = (
                    starts[0].area if starts else max(area, blob.area),
                    blob.area > WHOLE * area,
                )
                if starts and blob.area > guess / 2:
                    lone_areas.append(blob.area)
                    size += (
                        (LEARNING if known[seeds[0]].was_alone else 1)
                        * (blob.area - size)
                        * is_whole
                    )
                one.lineage, one.body = (
                    lineages[0],
                    (newcomer.centre.real, newcomer.centre.imag, blob.area, one.score),
                )
                one.body += _look(frame, blob) if is_whole and "empty" in frame.views else ()
                bodies[one] = replace(newcomer, area=size)
            whole_blobs, frame.detections = set(frame.detections), list(bodies)
            for one, body in bodies.items():
                before, is_alone = known.get(one.lineage), one in whole_blobs
                known[one.lineage] = _Animal.seen(
                    body, frame.index, before, is_alone, one.lineage in as_one
                )
            known = {n: one for n, one in known.items() if frame.index - one.frame <= self.memory}
            yield frame

    def _count(
        self, area: float, usual: float, seeds: list[_Animal], points: Array, step: int
    ) -> tuple[int, bool]:
        """The animals in a blob, and whether it looks like one. They differ in size, after all."""
        sizes = [one.body.area for one in seeds if one.was_alone]
        areas = area / max(float(np.mean(sizes or [0])), usual)
        fewest = int(np.ceil(areas - self.most + 1))
        animals = min(max(min(len(seeds), int(areas / self.least)), fewest, 1), MOST_IN_A_BLOB)
        if animals == 1 or areas > LARGEST:
            return animals, False
        if (fit := likeness_to_ellipse(points, step)) > ELLIPTICAL:
            animals = min(animals, max(len(sizes), 1))
        looks_like_one = fit > ELLIPTICAL - 0.05 and areas < self.most
        is_overdue = looks_like_one and all(one.as_one > self.memory for one in seeds)
        return 1 if is_overdue else animals, looks_like_one

    def _seeds(
        self,
        blobs: list[Array],
        shares: list[float],
        expected: dict[int | None, Ellipse],
        area: float,
    ) -> list[list[int | None]]:
        """The animals that go to each blob. A blob has room for as many as its area allows."""
        seeds: list[list[int | None]] = [[] for _ in blobs]
        if not (blobs and expected):
            return seeds
        centres, side = np.array([one.centre for one in expected.values()]), np.sqrt(area)
        places, gains = [], []
        for number, (blob, share) in enumerate(zip(blobs, shares, strict=True)):
            room = min(max(int(share / self.least), 1), MOST_IN_A_BLOB)
            costs = np.abs(centres - blob.mean()) / side
            near = np.flatnonzero(costs < REACH + 2 * share)
            gaps = np.abs(centres[near, None] - blob).min(axis=1) / side
            costs[near] = gaps + 0.3 * costs[near] / max(share, 1)
            for place in range(room):
                free = min(share - place, 1)
                worth = (
                    REACH * min(free + 0.2, 1)
                    if place == 0
                    else ROOM + (REACH - EMPTY_BLOB) * max(free - 0.4, 0)
                )
                places.append(number)
                gains.append(worth - costs + 0.4 * (place > 0))
        lineages = list(expected)
        for animal, place in pairs(np.transpose(gains), 0).items():
            seeds[places[place]].append(lineages[animal])
        return seeds


@dataclass(frozen=True)
class _Animal:
    body: Ellipse
    frame: int
    speed: complex
    was_alone: bool
    as_one: int  # frames in a row in a shared blob that looks like one animal

    @staticmethod
    def seen(
        body: Ellipse, frame: int, before: _Animal | None, is_alone: bool, as_one: bool
    ) -> _Animal:
        if not before:
            return _Animal(body, frame, 0, is_alone, as_one)
        step = (body.centre - before.body.centre) / (frame - before.frame)
        return _Animal(
            body,
            frame,
            (step + before.speed) / 2,
            is_alone or before.was_alone,
            (before.as_one + 1) * as_one,
        )

    def expected(self, frame: int) -> Ellipse:
        return replace(self.body, centre=self.body.centre + self.speed * (frame - self.frame))


def _look(frame: Frame, blob: Mask) -> tuple[float, ...]:
    """A lone animal's width, and some shades of its back against the floor's, as logs."""
    step = max(round(np.sqrt(blob.area) / 30), 1)
    pixels = cv2.copyMakeBorder(blob.pixels[::step, ::step].view(np.uint8), 1, 1, 1, 1, 0)
    depths = cv2.distanceTransform(pixels, cv2.DIST_L2, 5)[1:-1, 1:-1]
    shades = np.sort(
        frame.view("frames")[blob.window][::step, ::step][depths >= 0.35 * depths.max()]
    )
    shades = 255 - shades if frame.survey and frame.survey.are_bright else shades
    empty = frame.views["empty"]
    x, y = (blob.centroid * empty.shape[1] / frame.size[1]).astype(int)
    floor = float(empty[min(y, len(empty) - 1), min(x, empty.shape[1] - 1)]) + 0.5
    quarters = (shades.repeat(4).reshape(4, -1).mean(axis=1) + 0.5) / floor
    return tuple(np.log([step * depths.max(), *quarters]).tolist())


def _fit(
    blob: Mask, points: Array, seeds: list[Ellipse], animals: int, whole: Ellipse
) -> list[Ellipse]:
    """An ellipse for each animal. One that is new starts where the others explain least."""
    starts = list(seeds)
    while len(starts) < animals:
        end = points[np.min([one.distances(points) for one in starts or [whole]], axis=0).argmax()]
        near = points[np.abs(points - end) ** 2 < whole.area * whole.slimness / 2]
        starts.append(Ellipse.around(near, whole.area, whole.slimness))
    return cover(blob, starts, [1.0] * len(seeds) + [NEWCOMER_DOUBT] * (animals - len(seeds)))


def _divide(blob: Mask, ellipses: list[Ellipse]) -> Iterator[Mask | None]:
    """A mask for each ellipse, of the pixels that are nearest to it or inside it."""
    points = points_of(blob)
    distances = np.array([one.distances(points) for one in ellipses])
    for members in distances <= distances.min(axis=0).clip(1):
        pixels = np.zeros_like(blob.pixels)
        pixels[blob.pixels] = members
        count, pieces = cv2.connectedComponents(pixels.view(np.uint8))
        largest = np.bincount(pieces[pixels]).argmax() if count > 2 else 1  # type: ignore[arg-type]
        yield Mask.crop(pieces == largest, blob.top, blob.left)
