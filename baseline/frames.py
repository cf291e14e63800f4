"""What flows through the pipeline."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TypeVar

import numpy as np

from evaluator.errors import InvalidInput, listed
from evaluator.support.arrays import Array
from recordings import Events, Mask, Recording

Item = TypeVar("Item")


@dataclass(eq=False)
class Detection:
    box: Array  # left, top, right, bottom, in pixels of the frame
    score: float
    view: str = "frames"  # the image in which it was found
    mask: Mask | None = None
    track: int | None = None

    @staticmethod
    def of_mask(mask: Mask, score: float, view: str = "frames") -> "Detection":
        return Detection(np.array(mask.box, float), score, view, mask)

    def shape(self, size: tuple[int, int]) -> Mask:
        """Its mask or, if no stage gave it one, its box."""
        if self.mask is not None:
            return self.mask
        left, top, right, bottom = np.round(self.box).astype(int).clip(0, size[::-1] * 2)
        return Mask.crop(np.ones((max(bottom - top, 0), max(right - left, 0)), bool), top, left)


@dataclass(eq=False)
class Frame:
    """`views` are images by name: `frames` from the camera, and `events` once reconstructed."""

    recording: Recording
    index: int
    views: dict[str, Array] = field(default_factory=dict)
    detections: list[Detection] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        return self.recording.size

    @cached_property
    def events(self) -> Events:
        """Those since the previous frame."""
        return self.recording.events_before(self.index)

    def view(self, name: str) -> Array:
        """The camera's image is read only if a stage asks for it."""
        if name == "frames" and name not in self.views:
            self.views[name] = self.recording.gray(self.index)
        if name not in self.views:
            known = listed({"frames": None} | self.views)
            raise InvalidInput(f"No earlier stage makes the view `{name}`. There is {known}.")
        return self.views[name]


def batches(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    stream = iter(frames)
    while batch := list(islice(stream, size)):
        yield batch


def ahead(items: Iterator[Item], count: int) -> Iterator[Item]:
    """Makes the next few on a thread, while the caller works on earlier ones."""
    with ThreadPoolExecutor(1) as thread:
        coming: deque[Future[Item | None]] = deque()
        while True:
            while len(coming) <= count:
                coming.append(thread.submit(lambda: next(items, None)))
            if (item := coming.popleft().result()) is None:
                return
            yield item
