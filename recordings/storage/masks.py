"""A mask as a crop: its box, and the pixels inside."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import scipy

from evaluator.geometry.rle import compress_counts
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Mask:
    """An object's pixels, as a boolean crop tight around them. A mask with none is false."""

    top: int
    left: int
    pixels: Array

    @staticmethod
    def crop(pixels: Array, top: int = 0, left: int = 0) -> Mask:
        """The mask in a whole frame, or in a window whose corner lies at `top` and `left`."""
        pixels = np.ascontiguousarray(pixels, bool)
        x, y, width, height = cv2.boundingRect(pixels.view(np.uint8)) if pixels.size else [0] * 4
        return Mask(int(top) + y, int(left) + x, pixels[y : y + height, x : x + width].copy())

    @staticmethod
    def from_labels(labels: Array) -> dict[int, Mask]:
        """The masks by id in an image of ids, where 0 is the background."""
        return {
            number: Mask(window[0].start, window[1].start, labels[window] == number)
            for number, window in enumerate(scipy.ndimage.find_objects(labels), 1)
            if window
        }

    @staticmethod
    def from_tracks(tracks: Tracks, index: int) -> Mask:
        height = tracks.size[0]
        left, top, right, bottom = tracks.boxes[index].tolist()
        edges = tracks.runs(index).ravel().clip(left * height, right * height)
        lengths = np.diff(edges, prepend=left * height, append=right * height)
        columns = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, height)
        return Mask.crop(columns[:, top:bottom].T, top, left)

    def __bool__(self) -> bool:
        return bool(self.pixels.size)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom. The last two lie just outside."""
        height, width = self.pixels.shape
        return self.left, self.top, self.left + width, self.top + height

    @property
    def window(self) -> tuple[slice, slice]:
        """The box, as an index into a frame."""
        left, top, right, bottom = self.box
        return slice(top, bottom), slice(left, right)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @cached_property
    def packed(self) -> bytes:
        """Its pixels as bits, compressed."""
        return zlib.compress(np.packbits(self.pixels).tobytes(), 1)

    @property
    def centroid(self) -> Array:
        """The x and y of its centre of mass."""
        moments = cv2.moments(self.pixels.view(np.uint8))
        return np.array(
            [self.left + moments["m10"] / self.area, self.top + moments["m01"] / self.area]
        )

    def moved(self, right: int, down: int, size: tuple[int, int]) -> Mask:
        """The mask, shifted. What leaves the frame is lost."""
        top, left = self.top + down, self.left + right
        rows = slice(max(-top, 0), max(size[0] - top, 0))
        columns = slice(max(-left, 0), max(size[1] - left, 0))
        return Mask.crop(self.pixels[rows, columns], max(top, 0), max(left, 0))

    def to_array(self, size: tuple[int, int]) -> Array:
        frame = np.zeros(size, bool)
        frame[self.window] = self.pixels
        return frame

    def to_coco(self, size: tuple[int, int]) -> dict[str, Any]:
        counts = np.diff(self._edges(size[0]), prepend=0, append=size[0] * size[1]).tolist()
        text = compress_counts(counts if counts[-1] else counts[:-1], size)
        return {"size": list(size), "counts": text}

    def to_mousesis(self, size: tuple[int, int]) -> dict[str, Any]:
        numbers = self._edges(size[0])
        numbers[1::2] -= numbers[::2]
        return {"size": list(size), "counts": " ".join(map(str, numbers.tolist()))}

    def _edges(self, height: int) -> Array:
        """Where runs start and stop, counting down the columns of a frame."""
        columns = np.zeros((self.pixels.shape[1], height), bool)
        columns[:, self.window[0]] = self.pixels.T
        changes = np.diff(columns.ravel(), prepend=False, append=False)
        return np.flatnonzero(changes) + self.left * height
