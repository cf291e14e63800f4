"""Frames and events as a network takes them, and random clips of them to learn from."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

import cv2
import msgspec
import numpy as np
import torch
from torch import Tensor

from baseline.frames import Example
from baseline.networks.common import DEVICE
from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings import Events, Mask, voxel_grid

Side = Annotated[int, msgspec.Meta(ge=32, multiple_of=16)]

# Windows has no sysconf, and is taken to have 8 GiB of memory.
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if os.name == "posix" else 2**33
KEPT_BYTES = MEMORY // 5
BLACK = 0.15  # of the mean brightness: it keeps noise in the dark out of the logarithm
NEAR_AN_ANIMAL = 0.8  # the share of clips
LEAST_AREA = 0.15  # of its own: an animal that a crop cuts to less is left out


def working_size(size: tuple[int, ...], width: int) -> tuple[int, int]:
    return max(round(size[0] * width / size[1] / 16), 2) * 16, width


def image_input(image: Array, size: tuple[int, int]) -> Array:
    """(1, height, width): log intensity, whatever the exposure."""
    small = _resized(image.astype(np.float32), size)
    logs: Array = 2 * np.log(small / max(small.mean(), 1e-3) + BLACK)
    return logs[None]


def voxel_input(events: Events, old: tuple[int, ...], size: tuple[int, int], bins: int) -> Array:
    down, across = np.divide(size, old)
    if across > 1 / 3 and old != size:  # cells would get very unequal numbers of pixels
        native = bins * voxel_grid(events, (old[0], old[1]), bins)
        return np.array([_resized(one, size) for one in native])
    x, y = (events.x + 0.5) * across - 0.5, (events.y + 0.5) * down - 0.5
    grid = voxel_grid(Events(x, y, events.t, events.p), size, bins)
    grid *= np.float32(bins * across * down)
    return grid


def stacked(arrays: Iterable[Array]) -> Tensor:
    batch = torch.from_numpy(np.array(arrays, np.float32)).to(DEVICE)
    return batch.contiguous(memory_format=torch.channels_last) if batch.ndim == 4 else batch


class Clips:
    """Square crops of `length` frames in a row, turned and flipped."""

    def __init__(
        self, examples: list[Example], length: int, view: str, width: int, bins: int
    ) -> None:
        self._examples, self._length = examples, length
        self._view, self._width, self._bins = view, width, bins
        self._starts = [
            n
            for n, (first, last) in enumerate(zip(examples, examples[length - 1 :], strict=False))
            if first.recording is last.recording and last.frame - first.frame == length - 1
        ]
        if not self._starts:
            raise InvalidInput(f"Training this stage needs {length} frames of a sequence in a row.")
        sizes = {working_size(example.recording.size, width) for example in examples}
        self.size = min(sizes)  # of the smallest frames
        each = 2 * (bins + 1) * max(sizes)[0] * width
        self._read = lru_cache(KEPT_BYTES // each)(self._scaled)

    def draw(
        self, random: np.random.Generator, count: int, side: int
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Images, voxel grids and masks, by frame: one clip after another."""
        chosen = random.choice(self._starts, count)
        clips = [[self._read(start + n) for n in range(self._length)] for start in chosen]
        side = min(side, *self.size)
        frames = [frame for clip in clips for frame in _cropped(clip, side, random)]
        layers = stacked([one for one, _ in frames])
        return layers[:, :1], layers[:, 1:], [stacked(masks) for _, masks in frames]

    def _scaled(self, number: int) -> tuple[Array, list[Mask]]:
        example = self._examples[number]
        image, events = example.image(self._view), example.recording.events_before(example.frame)
        size = working_size(image.shape, self._width)
        layers = [image_input(image, size), voxel_input(events, image.shape, size, self._bins)]
        masks = (255 * mask.to_array(image.shape).view(np.uint8) for mask in example.masks())
        shrunk = (Mask.crop(_resized(one, size) > 127) for one in masks)
        return np.vstack(layers, dtype=np.float16), list(filter(None, shrunk))


def _resized(image: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)


def _cropped(
    clip: list[tuple[Array, list[Mask]]], side: int, random: np.random.Generator
) -> Iterable[tuple[Array, Array]]:
    size, animals = np.array(clip[0][0].shape[1:]), clip[len(clip) // 2][1]
    centre = random.uniform(0, size)
    if animals and random.random() < NEAR_AN_ANIMAL:
        centre = animals[random.integers(len(animals))].centroid[::-1]
        centre += random.uniform(-0.35, 0.35, 2) * side
    top, left = (centre - side / 2).clip(0, size - side).astype(int).tolist()
    turns, step = int(random.integers(4)), random.choice([-1, 1])
    for layers, masks in clip:
        inside = [
            part.to_array((side, side))
            for mask in masks
            if (part := mask.moved(-left, -top, (side, side))).area > LEAST_AREA * mask.area
        ]
        both = layers[:, top : top + side, left : left + side], np.reshape(inside, (-1, side, side))
        first, second = (np.rot90(one, turns, (1, 2))[:, ::step] for one in both)
        yield first, second
