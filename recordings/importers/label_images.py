"""A folder of label images becomes masks. Which values are objects depends on the whole folder."""

from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from pathlib import Path

import numpy as np

from evaluator.errors import listed
from evaluator.formats.mots.classes import class_name
from evaluator.formats.png.values import IGNORE_VALUE, PER_CLASS, VOID_VALUE, are_mots, has_void
from recordings.files.images import image_files, read_labels
from recordings.progress import warn
from recordings.storage.masks import Mask


def objects_among(found: AbstractSet[int], modes: AbstractSet[str]) -> dict[int, int | None]:
    """The values that are objects, each with its MOTS class if it has one."""
    if are_mots(found, modes):
        return {value: value // PER_CLASS for value in found - {IGNORE_VALUE}}
    return dict.fromkeys(found - {VOID_VALUE} if has_void(found, modes) else found)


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
            value: (number, class_name(number)) for value, number in self._objects.items() if number
        }

    def masks(self) -> Iterator[dict[int, Mask]]:
        for path in self.files:
            found = Mask.from_labels(read_labels(path, self._size)[0])
            yield {value: mask for value, mask in found.items() if value in self._objects}
