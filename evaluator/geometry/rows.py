"""Masks as a reader hands them over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from evaluator.errors import Problems
from evaluator.support.arrays import Array

IGNORE_REGION, VOID = -1, -2  # these stand in `categories` beside the numbers of the manifest's
UNSCORED = VOID  # less its class, from 1 up, this marks a true box that is not scored


class Listing(NamedTuple):
    """What a file says of whole tracks, in its order. It includes those that have no mask."""

    ids: Array
    categories: Array
    scores: Array
    is_crowd: Array

    def where(self, keep: Array) -> Listing:
        return Listing(*(column[keep] for column in self))


@dataclass(frozen=True)
class Rows:
    """One sequence's masks in file order, still encoded, and what was wrong with any others."""

    size: tuple[int, int]
    frames: Array
    ids: Array  # of tracks, counted from 0 within the sequence
    given_ids: list[object]  # what the file calls each track
    categories: Array
    counts: list[str]
    place: Callable[[int], str]  # where a row stands in the file, for messages
    problems: Problems
    warnings: Problems
    listing: Listing | None = None
    may_overlap: bool = True
    boxes: Array | None = None  # in place of `counts`: left, top, width and height
    scores: Array | None = None  # NaN where a mask has none
