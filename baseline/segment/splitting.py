"""Touching animals, told apart by where their tracks were."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.detect.blobs import ANIMAL_SHARE, confidence
from baseline.frames import Detection, Frame
from baseline.matching import shared_pixels
from baseline.stages import FrameStage, Positive
from evaluator.jit import Array
from recordings import Mask, Recording

ROUNDS = 4
MOST_IN_A_BLOB = 20
POINTS_PER_ANIMAL = 250
SLIMNESS = 1.6  # of the ellipse that stands for an animal: its length over its width
REACH = 1.4  # that ellipse's area, in animals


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
            blobs = [one.shape(frame.size) for one in frame.detections]
            all_seeds = _seeds(blobs, [one.expected(frame) for one in known.values()])
            parts = []
            for one, blob, seeds in zip(frame.detections, blobs, all_seeds, strict=True):
                animals = self._count(blob.area / area, len(seeds))
                if animals > 1:
                    for mask in filter(None, _divide(blob, seeds[:animals], animals, area)):
                        parts.append(
                            Detection.of_mask(mask, confidence(mask.area / area), one.view)
                        )
                    continue
                parts.append(one)
                if len(seeds) == 1 and blob.area > guess / 2:
                    lone_areas.append(blob.area)
            frame.detections, bodies = parts, [one.shape(frame.size) for one in parts]
            yield frame
            for one, body in zip(parts, bodies, strict=True):
                if one.track is not None and body:
                    known[one.track] = _Animal.seen(body, frame.index, known.get(one.track))
            known = {n: one for n, one in known.items() if frame.index - one.frame <= self.memory}

    def _count(self, areas: float, tracks: int) -> int:
        fewest = int(np.ceil(areas - self.most + 1))
        return min(max(min(tracks, int(areas / self.least)), fewest), MOST_IN_A_BLOB)


@dataclass(frozen=True)
class _Animal:
    body: Mask
    frame: int
    speed: Array

    @staticmethod
    def seen(body: Mask, frame: int, before: "_Animal | None") -> "_Animal":
        if not before:
            return _Animal(body, frame, np.zeros(2))
        step = (body.centroid - before.body.centroid) / (frame - before.frame)
        return _Animal(body, frame, (step + before.speed) / 2)

    def expected(self, frame: Frame) -> Mask:
        right, down = (self.speed * (frame.index - self.frame)).astype(int).tolist()
        return self.body.moved(right, down, frame.size)


def _seeds(blobs: list[Mask], expected: list[Mask]) -> list[list[Mask]]:
    """For each blob, the animals that lie in it more than in any other, the surest first."""
    overlaps = np.array([[shared_pixels(one, blob) for blob in blobs] for one in expected])
    seeds: list[list[Mask]] = [[] for _ in blobs]
    for n in np.argsort(-overlaps.max(axis=1)) if overlaps.size else []:
        if overlaps[n].any():
            seeds[overlaps[n].argmax()].append(expected[n])
    return seeds


def _divide(blob: Mask, seeds: list[Mask], animals: int, area: float) -> Iterator[Mask]:
    step = max(1, round(np.sqrt(area / POINTS_PER_ANIMAL)))
    points, ellipses = _points(blob, step), [_ellipse(_points(seed, step)) for seed in seeds]
    while len(ellipses) < animals:
        distances = _distances(points, ellipses or [_ellipse(points)]).min(axis=0)
        ellipses.append((points[distances.argmax()], np.eye(2)))
    for _ in range(ROUNDS * (1 + animals - len(seeds))):
        members = _members(_distances(points, ellipses), area)
        for n in np.flatnonzero(members.sum(axis=1) > 3):
            ellipses[n] = _ellipse(points[members[n]])
    distances = _distances(_points(blob, 1), ellipses)
    for members in _members(distances, area):
        pixels = np.zeros_like(blob.pixels)
        pixels[blob.pixels] = members
        yield _largest_piece(pixels, blob)


def _members(distances: Array, area: float) -> Array:
    """A point belongs to the nearest ellipse, and to any other that holds it: animals overlap."""
    members: Array = distances <= np.maximum(distances.min(axis=0), REACH * area / np.pi)
    return members


def _largest_piece(pixels: Array, blob: Mask) -> Mask:
    count, pieces, facts, _ = cv2.connectedComponentsWithStats(pixels.view(np.uint8))
    largest = 1 + facts[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else 1
    return Mask.crop(pieces == largest, blob.top, blob.left)


def _points(mask: Mask, step: int) -> Array:
    rows, columns = mask.pixels[::step, ::step].nonzero()
    points = np.array([step * columns + mask.left, step * rows + mask.top], np.float32).T
    return points if len(points) else mask.centroid[None]


def _ellipse(points: Array) -> tuple[Array, Array]:
    """Its centre, and the matrix that turns it into a circle of the same area."""
    centre = points.mean(axis=0)
    spreads, axes = np.linalg.eigh((points - centre).T @ (points - centre) + np.eye(2))
    slimness = min(np.sqrt(spreads[1] / spreads[0]), SLIMNESS)
    return centre, axes * [np.sqrt(slimness), 1 / np.sqrt(slimness)]


def _distances(points: Array, ellipses: list[tuple[Array, Array]]) -> Array:
    offsets = np.array([(matrix.T @ (points - centre).T) for centre, matrix in ellipses])
    squared: Array = offsets[:, 0] ** 2 + offsets[:, 1] ** 2
    return squared
