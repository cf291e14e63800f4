"""The masks of one sequence, as columns."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, shown
from evaluator.geometry import rle
from evaluator.geometry.rows import Listing, Rows
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel


@dataclass(frozen=True)
class Tracks:
    """One sequence's masks, by frame and then in file order, which is what decides ties.

    Boxes are masks with no runs. Their `boxes` and `areas` are floats.
    """

    size: tuple[int, int]
    given_ids: list[object]  # by the numbers in `ids`
    bounds: Array  # shared by all masks: see `rle`
    spans: Array
    is_text: Array
    areas: Array
    boxes: Array  # left, top, right, bottom; the last two lie just outside the mask
    frames: Array
    ids: Array
    categories: Array
    rows: Array  # where each mask came from in `Rows`
    scores: Array  # NaN where it has none
    listing: Listing | None = None  # only for protocols that score whole tracks
    scored_frames: range = range(0)  # only for those that score by object

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def are_boxes(self) -> bool:
        return bool(self.boxes.dtype == float)

    def where(self, keep: Array, listing: Listing | None = None) -> Tracks:
        if not listing and keep.all():
            return self
        chosen = keep.nonzero()[0]
        kept = {name: column.take(chosen, axis=0) for name, column in self.columns().items()}
        kept |= {"listing": listing or self.listing, "scored_frames": self.scored_frames}
        return Tracks(self.size, self.given_ids, self.bounds, **kept)

    def of_category(self, number: int) -> Tracks:
        listing = self.listing and self.listing.where(self.listing.categories == number)
        return self.where(self.categories == number, listing)

    def category_numbers(self) -> list[int]:
        """Those of the manifest that have a mask, or a listed track."""
        categories = (self.listing or self).categories
        numbers: list[int] = np.bincount(categories[categories >= 0]).nonzero()[0].tolist()
        return numbers

    def columns(self) -> dict[str, Any]:
        shared = ("size", "given_ids", "bounds", "listing", "scored_frames")
        return {name: column for name, column in vars(self).items() if name not in shared}

    def names(self) -> list[int | str]:
        """The file's own id for each track. One that is used again gets `#2`, `#3` and so on."""
        uses: Counter[int | str] = Counter()
        names = []
        for given in self.given_ids:
            name = given if type(given) is int and abs(given) < 2**53 else shown(given)
            uses[name] += 1
            names.append(name if uses[name] == 1 else f"{name}#{uses[name]}")
        return names

    def first_masks(self) -> Array:
        """Marks each object's first mask."""
        firsts = np.zeros(len(self), bool)
        firsts[np.unique(self.ids, return_index=True)[1]] = True
        return firsts & (self.categories >= 0)

    def runs(self, mask: int) -> Array:
        """Rows of a run's first pixel, and the one after its last."""
        return self.bounds[self.spans[mask, 0] : self.spans[mask, 1]].reshape(-1, 2)


def decode_rows(rows: Rows, limits_runs: bool = False) -> Tracks:
    """The one gate between a file and the kernels: what passes it is valid."""
    order = rows.frames.argsort(kind="stable")
    frames = rows.frames[order]
    _check_crowding(rows, order, frames)
    ids, categories = rows.ids[order], rows.categories[order]
    scores = np.full(len(order), np.nan) if rows.scores is None else rows.scores[order]
    if rows.boxes is not None:
        rows.problems.refuse()
        corners = rows.boxes.take(order, axis=0)
        corners[:, 2:] += corners[:, :2]
        return of_boxes(rows.size, rows.given_ids, corners, frames, ids, categories, order, scores)
    lengths = np.fromiter(map(len, rows.counts), np.int64, len(rows.counts))
    if limits_runs and lengths.sum() > 2 * min(limits.RUNS_PER_MASK, limits.RUNS_PER_SEQUENCE):
        _check_runs(rows, lengths)
    pixels = rows.size[0] * rows.size[1]
    bounds, spans, is_text, faults = rle.decode(rows.counts, lengths, order, pixels)
    problems = Problems.joined([rows.problems])
    if faults.any():
        in_file_order = faults[order.argsort()]
        kinds, firsts, counts = np.unique(in_file_order, return_index=True, return_counts=True)
        for row, fault, count in sorted(zip(firsts, kinds, counts.tolist(), strict=True)):
            if fault:
                cause = rle.describe_fault(fault, rows.counts[row], rows.size)
                problems.add(rows.place(row), cause, count)
    problems.refuse()
    areas, boxes = measure(bounds, spans, rows.size[0])
    columns = spans, is_text, areas, boxes, frames, ids, categories, order, scores
    return Tracks(rows.size, rows.given_ids, bounds, *columns, rows.listing)


def of_boxes(
    size: tuple[int, int], given_ids: list[object], corners: Array, *rest: Array
) -> Tracks:
    """`rest` are the columns from `frames` on."""
    frames, ids, categories, rows, scores = rest
    areas = (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])
    no_runs = np.empty(0, np.int32), np.empty((len(ids), 0), np.int64), np.zeros(len(ids), bool)
    return Tracks(size, given_ids, *no_runs, areas, corners, frames, ids, categories, rows, scores)


def _check_runs(rows: Rows, lengths: Array) -> None:
    """Refuses too many, before they are decoded. Few masks are long enough to need counting."""
    for row in np.flatnonzero(lengths > 2 * limits.RUNS_PER_MASK).tolist():
        if rle.count_runs(rows.counts[row]) > limits.RUNS_PER_MASK:
            raise InvalidInput(f"{rows.place(row)}: {rle.TOO_MANY_IN_MASK}")
    if lengths.sum() > 2 * limits.RUNS_PER_SEQUENCE:
        beyond = np.cumsum(list(map(rle.count_runs, rows.counts))) > limits.RUNS_PER_SEQUENCE
        if beyond.any():
            raise InvalidInput(f"{rows.place(int(beyond.argmax()))}: {rle.TOO_MANY_IN_SEQUENCE}")


def _check_crowding(rows: Rows, order: Array, frames: Array) -> None:
    most = limits.MASKS_PER_FRAME
    if len(frames) > most and (crowded := frames[most:] == frames[:-most]).any():
        raise InvalidInput(
            f"{rows.place(order[crowded.argmax() + most])}: the frame has more than the limit of "
            f"{most:,} masks or boxes. Drop those of low confidence."
        )


@kernel
def measure(bounds: Array, spans: Array, height: int) -> tuple[Array, Array]:
    """Each mask's area and box. A mask with no pixels gets a box that meets no other."""
    areas = np.zeros(len(spans), np.int64)
    boxes = np.zeros((len(spans), 4), np.int32)
    for mask in range(len(spans)):
        runs = bounds[spans[mask, 0] : spans[mask, 1]]
        area, top, bottom, column_start = 0, height, 0, 0
        for run in range(len(runs) // 2):
            start, end = runs[2 * run], runs[2 * run + 1]
            area += end - start
            if start >= column_start + height:
                column_start += height
                if start >= column_start + height:  # most runs spare us this division
                    column_start = start - start % height
            top = min(top, start - column_start)
            bottom = max(bottom, end - column_start)
        if area:
            wraps = bottom > height
            areas[mask] = area
            boxes[mask, 0] = runs[0] // height
            boxes[mask, 1] = 0 if wraps else top
            boxes[mask, 2] = (runs[-1] - 1) // height + 1
            boxes[mask, 3] = height if wraps else bottom
    return areas, boxes
