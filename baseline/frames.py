"""What flows through the pipeline."""

import zlib
from collections.abc import Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path

import cv2
import numpy as np

from evaluator.errors import InvalidInput, listed
from evaluator.support.arrays import Array
from recordings import Events, Mask, Recording
from recordings.parallel import run_ahead
from recordings.storage.annotations import SequenceMasks

Body = tuple[float, ...]  # x, y and area without the tail, the score, and any numbers of the look
Packed = tuple[int, int, int, int, bytes, Body]  # top, left, height, width, pixels and body

RUN = 48  # examples in a row, where not all frames are taken


class Untrackable(InvalidInput):
    """A stage's assumptions fail for one sequence."""


@dataclass(frozen=True)
class Survey:
    """What a few frames tell of a sequence's animals."""

    area: float  # of one, as a share of the frame
    contrast: float  # its highest darkness
    slimness: float  # its length over its width
    total: float = 0  # the area of all
    are_bright: bool = False
    problem: str = ""  # why none can be found


@dataclass(eq=False)
class Detection:
    box: Array  # left, top, right, bottom, in pixels of the frame
    score: float
    view: str = "frames"  # the image in which it was found
    mask: Mask | None = None
    track: int | None = None
    lineage: int | None = None  # the same in each frame in which a stage followed it
    body: Body = ()

    @staticmethod
    def of_mask(mask: Mask, score: float, view: str = "frames") -> Detection:
        return Detection(np.array(mask.box, float), score, view, mask)

    def shape(self, size: tuple[int, int]) -> Mask:
        """Its mask or, if no stage gave it one, its box."""
        if self.mask is not None:
            return self.mask
        left, top, right, bottom = np.round(self.box).astype(int).clip(0, size[::-1] * 2)
        return Mask.crop(np.ones((max(bottom - top, 0), max(right - left, 0)), bool), top, left)


@dataclass(eq=False)
class Frame:
    """One frame in the pipeline. Its `views` are images by name, such as `frames` or `events`."""

    recording: Recording
    index: int
    views: dict[str, Array] = field(default_factory=dict)
    detections: list[Detection] = field(default_factory=list)
    survey: Survey | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.recording.size

    @cached_property
    def events(self) -> Events:
        """The events since the previous frame."""
        return self.recording.events_before(self.index)

    def view(self, name: str) -> Array:
        """An image by name. The camera's is read only if a stage asks for it."""
        if name == "colour":
            return self.recording.frame(self.index)
        if name == "frames" and name not in self.views:
            self.views[name] = self.recording.gray(self.index)
        if name not in self.views:
            known = listed({"frames": None} | self.views)
            raise InvalidInput(f"No earlier stage makes the view `{name}`. There is {known}.")
        return self.views[name]


def unpacked(top: int, left: int, height: int, width: int, pixels: bytes) -> Mask:
    bits = np.unpackbits(np.frombuffer(zlib.decompress(pixels), np.uint8), count=height * width)
    return Mask(top, left, bits.view(bool).reshape(height, width))


class Track(MutableMapping[int, Mask]):
    """Masks by frame, in order. They are kept compressed, at a few hundred bytes each."""

    def __init__(self, packed: dict[int, Packed] | None = None, number: int | None = None) -> None:
        self.packed = packed or {}
        self.number = number  # if it was given

    def add(self, frame: int, mask: Mask, body: Body = ()) -> None:
        height, width = mask.pixels.shape
        body = tuple(map(float, body))
        self.packed[frame] = mask.top, mask.left, height, width, mask.packed, body

    def body(self, frame: int) -> Body:
        return self.packed[frame][5] or (*(mask := self[frame]).centroid, mask.area, 1)

    def __setitem__(self, frame: int, mask: Mask) -> None:
        self.add(frame, mask)

    def __getitem__(self, frame: int) -> Mask:
        return unpacked(*self.packed[frame][:5])

    def __delitem__(self, frame: int) -> None:
        del self.packed[frame]

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self.packed))

    def __len__(self) -> int:
        return len(self.packed)


@dataclass(frozen=True)
class Example:
    """A frame, with its views as the preset's `enhance` stages leave them."""

    views: dict[str, Path]
    recording: Recording
    labels: SequenceMasks | None
    frame: int

    def image(self, view: str) -> Array:
        if view not in self.views:
            raise InvalidInput(f"No stage of `enhance` makes the view `{view}`.")
        image = cv2.imdecode(np.fromfile(self.views[view], np.uint8), cv2.IMREAD_GRAYSCALE)
        assert image is not None
        return image

    def masks(self) -> list[Mask]:
        return list(self.labels.in_frame(self.frame).values()) if self.labels else []


def batches(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    stream = iter(frames)
    while batch := list(islice(stream, size)):
        yield batch


def ahead[Item](items: Iterator[Item], count: int) -> Iterator[Item]:
    """The same items, with the next few made on a thread."""
    for item in run_ahead(repeat(lambda: next(items, None)), count, threads=1):
        if item is None:
            return
        yield item
