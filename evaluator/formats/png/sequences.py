"""One sequence's PNGs become rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evaluator import limits
from evaluator.errors import Faults, InvalidInput, Problems, shown
from evaluator.formats.files import File
from evaluator.formats.png import images
from evaluator.formats.png.values import is_one_object
from evaluator.geometry import id_maps, likeness, rle
from evaluator.geometry.rows import Rows
from evaluator.geometry.tracks import measure
from evaluator.manifest import Sequence
from evaluator.support.arrays import Array


class Picture(NamedTuple):
    frame: int
    file: File
    data: bytes  # read beforehand, since a zip is not thread-safe


@dataclass
class Masks:
    """What the pictures hold, before it is known what their values mean."""

    sequence: Sequence
    size: tuple[int, int]
    pictures: list[Picture] = field(default_factory=list)  # for each mask, like the next two
    values: list[int] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    modes: set[str] = field(default_factory=set)

    def rows(self, category: Callable[[int], int | None], warnings: Problems) -> Rows:
        """`category` takes a value, and gives None for one to leave out."""
        numbers = {value: category(value) for value in sorted({*self.values})}
        names = [value for value, number in numbers.items() if number is not None]
        kept = np.flatnonzero(np.isin(self.values, names)).tolist()
        ids = np.searchsorted(names, [self.values[row] for row in kept])

        def place(row: int) -> str:
            return _place(self.sequence.id, self.pictures[kept[row]].file)

        return Rows(
            self.size,
            np.array([self.pictures[row].frame for row in kept], np.int64),
            ids,
            [1] if is_one_object({*numbers}, self.modes) else [*names],
            np.array([numbers[name] for name in names], np.int64)[ids],
            [self.counts[row] for row in kept],
            place, Problems(), warnings, may_overlap=False,
        )  # fmt: skip


def size_of(name: str, picture: Picture) -> tuple[int, int]:
    height, width = size = _header(name, picture).size
    if height * width > limits.PNG_PIXELS:
        raise InvalidInput(
            f"{_place(name, picture.file)}: the image is {width}x{height}, which is more than the "
            f"limit of {limits.PNG_PIXELS:,} pixels."
        )
    Sequence(name, None, size)  # which refuses a side past the limits
    return size


def decode(sequence: Sequence, size: tuple[int, int], pictures: list[Picture]) -> Masks:
    """No image is decoded before all have shown the right size."""
    headers = [_header(sequence.id, one, size) for one in pictures]
    masks, runs = Masks(sequence, size), 0
    for picture, header in zip(pictures, headers, strict=True):
        try:
            values, counts, more = id_maps.masks_in(*images.pixels_of(picture.data, header))
            if (runs := runs + more) > limits.RUNS_PER_SEQUENCE:
                raise InvalidInput(rle.TOO_MANY_IN_SEQUENCE)
            if len(values) > limits.MASKS_PER_FRAME:
                raise InvalidInput(f"the image has over {limits.MASKS_PER_FRAME:,} ids, the limit.")
        except InvalidInput as error:
            raise refusal(sequence.id, picture.file, error) from None
        masks.pictures += [picture] * len(values)
        masks.values += values
        masks.counts += counts
        masks.modes.update([header.mode] * bool(values))
    return masks


def refusal(sequence: str, file: File, cause: object) -> InvalidInput:
    """One that is counted with its like in other sequences."""
    (problems := Problems()).add(_place(sequence, file), str(cause))
    return Faults(problems)


def _header(name: str, picture: Picture, size: tuple[int, int] | None = None) -> images.Header:
    try:
        header = images.header_of(picture.data)
        if size and header.size != size:
            raise InvalidInput(
                f"the image is {header.width}x{header.height}, but the frames are {size[1]}x"
                f"{size[0]}. Resize it by the nearest neighbour."
            )
    except InvalidInput as error:
        raise refusal(name, picture.file, error) from None
    return header


def _place(sequence: str, file: File) -> str:
    return f"Sequence {shown(sequence)} ({file})"


def shapes_in(data: bytes) -> Array:
    """Hashes of the masks in one PNG. It has none if it cannot be labels."""
    try:
        header = images.header_of(data)
        is_in_limits = 0 < min(header.size) <= max(header.size) <= limits.FRAME_SIDE
        is_in_limits &= header.height * header.width <= limits.PNG_PIXELS
        counts = id_maps.masks_in(*images.pixels_of(data, header))[1] if is_in_limits else []
    except InvalidInput:
        counts = []
    if not counts:
        return np.empty(0, np.uint64)
    lengths = np.array(list(map(len, counts)))
    bounds, spans, *_ = rle.decode(
        counts, lengths, np.arange(len(counts)), header.height * header.width
    )
    return likeness.shapes(*measure(bounds, spans, header.height))
