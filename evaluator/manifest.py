"""The public facts of a ground truth: all that validation may know, and a message may tell."""

import re
from collections.abc import Iterable

import msgspec

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown

WHOLE_NUMBER = re.compile(r"([0-9]+)(\.0*)?")


def id_key(identifier: object) -> str:
    """One spelling for 3, 3.0, "3" and "03"."""
    if isinstance(identifier, int):
        return str(identifier)
    text = str(identifier).strip()
    number = WHOLE_NUMBER.fullmatch(text)
    return (number[1].lstrip("0") or "0") if number else text.casefold()


def spelling(identifier: int | float | str) -> str:
    """A file's own id as text."""
    return identifier if isinstance(identifier, str) else id_key(identifier)


def frame_numbers(names: Iterable[str]) -> list[int] | None:
    """None, unless every name is a number."""
    keys = [id_key(name) for name in names]
    are_numbers = all(len(key) < 10 and WHOLE_NUMBER.fullmatch(key) for key in keys)
    return list(map(int, keys)) if are_numbers else None


class Sequence(msgspec.Struct, frozen=True):
    """`size` is (height, width). MOTS text may leave it, or the length, unknown.

    Event labels have no size. Their length counts windows, and `events` counts events.
    PNG labels have the names of their `frames`. Where a protocol gives out first masks, `objects`
    maps each id to its first frame.
    """

    id: str
    length: int | None
    size: tuple[int, int] | None
    first_frame: int = 0
    events: int | msgspec.UnsetType = msgspec.UNSET
    frames: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    objects: dict[str, int] | msgspec.UnsetType = msgspec.UNSET

    @property
    def sparse_numbers(self) -> list[int] | None:
        """The numbers that name its frames, if those are numbers and skip some."""
        numbers = frame_numbers(self.frames or ())
        return numbers if numbers and numbers[-1] - numbers[0] >= len(numbers) else None

    def __post_init__(self) -> None:
        if self.size and not all(1 <= side <= limits.FRAME_SIDE for side in self.size):
            raise InvalidInput(
                f"Sequence {shown(self.id)}: the frame size {shown(list(self.size))} is outside "
                f"the limit of 1 to {limits.FRAME_SIDE:,} pixels a side."
            )
        if self.length is not None and not 0 <= self.length <= limits.FRAMES:
            raise InvalidInput(
                f"Sequence {shown(self.id)}: the length {shown(self.length)} is outside "
                f"the limit of 0 to {limits.FRAMES:,} frames."
            )


class Manifest(msgspec.Struct, frozen=True):
    """A ground truth's public facts. `categories` maps ids to names; `protocol` is a default."""

    format: str
    protocol: str
    sequences: tuple[Sequence, ...]
    categories: dict[str, str]

    def __post_init__(self) -> None:
        if not self.sequences:
            raise InvalidInput("There is no sequence to score.")
        by_key = self.by_key()
        if twins := [one.id for one in self.sequences if by_key[id_key(one.id)] is not one]:
            raise InvalidInput(f"Several sequences have the id {listed(twins)}. Keep one of each.")

    def by_key(self) -> dict[str, Sequence]:
        return {id_key(sequence.id): sequence for sequence in self.sequences}

    def category_numbers(self) -> dict[str, int]:
        return {id_key(category): number for number, category in enumerate(self.categories)}

    def only(self, ids: Iterable[str | int]) -> Manifest:
        """The same facts for some of the sequences, in any spelling of their ids."""
        wanted = {id_key(one): one for one in ids}
        known = self.by_key()
        if unknown := [one for key, one in wanted.items() if key not in known]:
            raise InvalidInput(
                f"The ground truth has no sequence {listed(unknown)}. "
                f"It has {listed(sequence.id for sequence in self.sequences)}."
            )
        kept = tuple(sequence for key, sequence in known.items() if key in wanted)
        return Manifest(self.format, self.protocol, kept, self.categories)

    def to_dict(self) -> dict[str, object]:
        return msgspec.json.decode(msgspec.json.encode(self), type=dict[str, object])
