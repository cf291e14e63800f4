"""Touching animals, told apart by where their tracks were."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.detect.blobs import ANIMAL_SHARE, confidence
from baseline.frames import Detection, Frame
from baseline.matching import shared_pixels
from baseline.stages import FrameStage
from evaluator.jit import Array
from recordings import Mask, Recording

ROUNDS = 4
POINTS_PER_ANIMAL = 250
SLIMNESS = 1.6  # of the ellipse that stands for an animal: its length over its width


@dataclass
class Split(FrameStage):
    """Fits one ellipse for each animal in a blob, starting from those of the previous frame.

    The tracker comes later, but it has marked that frame's detections by the time that it asks
    for the next one.
    """

    animal: float = ANIMAL_SHARE
    least: float = 0.55  # of an animal's area: what each part must get on average
    most: float = 1.55  # more than this means that a further animal is in the blob

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        area = self.animal * np.prod(recording.size)
        before: list[Mask] = []
        for frame in frames:
            blobs = [one.shape(frame.size) for one in frame.detections]
            overlaps = np.array([[shared_pixels(old, blob) for blob in blobs] for old in before])
            parts = []
            for index, (one, blob) in enumerate(zip(frame.detections, blobs, strict=True)):
                inside = [
                    old
                    for old, row in zip(before, overlaps, strict=True)
                    if row[index] == row.max() > 0
                ]
                seeds = sorted(inside, key=lambda old: -shared_pixels(old, blob))
                animals = self._count(blob.area / area, len(seeds))
                if animals < 2:
                    parts.append(one)
                else:
                    masks = filter(None, _divide(blob, seeds[:animals], animals, area))
                    parts += [
                        Detection.of_mask(m, confidence(m.area / area), one.view) for m in masks
                    ]
            frame.detections = parts
            yield frame
            tracked = [one for one in parts if one.track is not None]
            before = [one.shape(frame.size) for one in tracked or parts]

    def _count(self, areas: float, tracks: int) -> int:
        fewest = int(np.ceil(areas - self.most + 1))
        return min(max(min(tracks, int(areas / self.least)), fewest), 20)


def _divide(blob: Mask, seeds: list[Mask], animals: int, area: float) -> Iterator[Mask]:
    step = max(1, round(np.sqrt(area / POINTS_PER_ANIMAL)))
    points = _points(blob, step)
    ellipses = [_ellipse(_points(seed, step)) for seed in seeds]
    while len(ellipses) < animals:
        distances = _distances(points, ellipses or [_ellipse(points)]).min(axis=0)
        ellipses.append((points[distances.argmax()], np.eye(2)))
    for _ in range(ROUNDS * (1 + animals - len(seeds))):
        nearest = _distances(points, ellipses).argmin(axis=0)
        ellipses = [
            _ellipse(points[nearest == n]) if (nearest == n).sum() > 3 else old
            for n, old in enumerate(ellipses)
        ]
    nearest = _distances(_points(blob, 1), ellipses).argmin(axis=0)
    owners = np.full(blob.pixels.shape, -1, np.int8)
    owners[blob.pixels] = nearest
    return (_largest_piece(owners == n, blob) for n in range(animals))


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
