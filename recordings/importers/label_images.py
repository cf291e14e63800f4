"""A folder of label images becomes masks. Which values are objects depends on the whole folder."""

from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from pathlib import Path

import numpy as np

from evaluator.errors import listed
from recordings.files.images import image_files, read_labels
from recordings.progress import warn
from recordings.storage.masks import Mask

VOID, IGNORE_REGION, PER_CLASS = 255, 10_000, 1000
MOTS_CLASSES = {1: "car", 2: "pedestrian"}


def objects_among(values: AbstractSet[int], modes: AbstractSet[str]) -> dict[int, int | None]:
    """The values that are objects, each with its MOTS class if it has one.

    `values` are those other than 0 in a sequence's images, and `modes` are Pillow's.
    """
    if any(mode.startswith("I;16") for mode in modes) and min(values, default=0) >= PER_CLASS:
        return {value: value // PER_CLASS for value in values - {IGNORE_REGION}}
    if modes <= {"L", "P"} and (values != {VOID} or "P" in modes):
        return dict.fromkeys(values - {VOID})
    return dict.fromkeys(values)


class LabelImages:
    def __init__(self, folder: Path, size: tuple[int, int]) -> None:
        self.files, self._size = image_files(folder), size
        values: set[int] = set()
        modes: set[str] = set()
        for path in self.files:
            labels, mode = read_labels(path, size)
            if found := np.unique(labels[labels > 0]).tolist():
                values.update(found)
                modes.add(mode)
        self._objects = objects_among(values, modes)
        if left_out := values - self._objects.keys():
            warn(f"{folder}: the value {listed(left_out)} marks void, and is no object.")

    @property
    def categories(self) -> dict[int, tuple[int, str]]:
        """The id and name of each object's class, if it has one."""
        return {
            value: (number, MOTS_CLASSES.get(number, f"class {number}"))
            for value, number in self._objects.items()
            if number
        }

    def masks(self) -> Iterator[dict[int, Mask]]:
        for path in self.files:
            found = Mask.from_labels(read_labels(path, self._size)[0])
            yield {value: mask for value, mask in found.items() if value in self._objects}
