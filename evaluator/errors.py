"""How the evaluator refuses an input, and how it quotes one."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

MAX_PROBLEMS = 20
MAX_REPEATS = 100_000  # counting further would only delay the answer
PARTICULARS = re.compile(r"\d[\d,]*|'[^ ]+'|(?<=cannot read )`.*`")


class InvalidInput(Exception):
    """A file cannot be scored. Each of `problems` gives a place, a cause and a fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems[:MAX_PROBLEMS])

    def __str__(self) -> str:
        more = ["Further problems are not listed."] if len(self.args) > MAX_PROBLEMS else []
        return "\n".join(self.problems + more)


class Problems:
    """Faults or warnings. Each kind is kept once, with its first place and how often it occurs.

    Causes are of one kind if their first sentences differ only in numbers and quoted values.
    """

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        self.is_full = False

    @staticmethod
    def joined(parts: Iterable[Problems | InvalidInput]) -> Problems:
        whole = Problems()
        for part in parts:
            whole.update(part)
        return whole

    def add(self, place: str, cause: str, count: int = 1) -> None:
        self._add(PARTICULARS.sub("", cause).partition(". ")[0], f"{place}: {cause}", count)

    def update(self, other: Problems | InvalidInput) -> None:
        if isinstance(other, Faults):
            self.update(other.found)
        elif isinstance(other, InvalidInput):
            for line in other.args:
                self._add(line, line, 1)
        else:
            for kind, line in other._first.items():
                self._add(kind, line, other._counts[kind])
            self.is_full |= other.is_full

    def refuse(self) -> None:
        """Raises `InvalidInput` if there are any."""
        if self:
            raise Faults(self)

    def _add(self, kind: str, line: str, count: int) -> None:
        self._first.setdefault(kind, line)
        self._counts[kind] = self._counts.get(kind, 0) + count
        self.is_full |= len(self) > MAX_PROBLEMS or self._counts[kind] >= MAX_REPEATS

    def __len__(self) -> int:
        return len(self._first)

    def __iter__(self) -> Iterator[str]:
        for kind, line in self._first.items():
            count = self._counts[kind]
            repeats = f" This occurs {'at least ' * self.is_full}{count:,} times."
            yield line + repeats * (count > 1)


class Faults(InvalidInput):
    """A refusal whose problems can still be joined with those of other sequences."""

    def __init__(self, found: Problems) -> None:
        super().__init__(*found)
        self.found = found

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return InvalidInput, self.args


def shown(value: object, width: int = 60) -> str:
    """A value from a user's file, cut short and without control characters."""
    text = str(value)
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:width])
    return printable + ("..." if len(text) > width else "")


def listed(values: Iterable[object], most: int = 30, total: int = 0) -> str:
    """Given their `total`, it reads no more of them than it shows."""
    items = list(islice(values, most) if total else values)
    rest = (total or len(items)) - most
    return ", ".join(map(shown, items[:most])) + f" and {rest} more" * (rest > 0)
