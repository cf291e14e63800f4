"""Events from a CSV file, whatever its columns are called."""

from collections.abc import Iterator, Mapping
from itertools import count, islice
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.event_labels import COLUMNS
from evaluator.jit import Array
from recordings.events import Events
from recordings.tables import COMMENT, Table, open_table

SUFFIXES = (".csv", ".tsv", ".txt")
MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}
BLOCK = 2**16


def read_events(
    path: Path, headers: Mapping[str, str], unit: str = "us"
) -> Iterator[tuple[Events, Array | None]]:
    """Blocks of events. `headers` names columns that differ from ours, and that of any labels."""
    names = [headers.get(column, column) for column in COLUMNS[: 4 + ("instance" in headers)]]
    if len({name.casefold() for name in names}) < len(names):
        raise InvalidInput(f"--columns would read one column twice: {listed(names)}.")
    with open_table(path, names) as table:
        for first in count(table.first_line, BLOCK):
            if not (lines := list(islice(table.lines, BLOCK))):
                return
            x, y, t, p, *labels = _numbers(path, table, lines, first).T
            if unit == "us" and (t % 1).any():
                raise InvalidInput(f"{path}: `{names[2]}` has fractions. Give its --time-unit.")
            if labels and ((labels[0] < 0) | (labels[0] >= 2**32) | (labels[0] % 1 != 0)).any():
                raise InvalidInput(f"{path}: `{names[4]}` must be whole numbers, and 0 for none.")
            if len(t):
                yield Events(x, y, np.round(t * MICROSECONDS[unit]), p), next(iter(labels), None)


def _numbers(path: Path, table: Table, lines: list[str], first: int) -> Array:
    def parse(part: list[str]) -> Array | None:
        rows = [
            line
            for line in part
            if line.strip(f'{table.separator} "\n') and not COMMENT.match(line)
        ]
        if any(map(table.is_too_wide, rows)):
            return None
        if table.separator != ",":
            rows = [line.replace(",", ".") for line in rows]
        if not rows:
            return np.empty((0, len(places)))
        try:
            numbers = np.loadtxt(rows, delimiter=separator, usecols=places, quotechar='"', ndmin=2)
        except ValueError:
            return None
        return numbers if np.isfinite(numbers).all() else None

    places, separator = list(table.columns.values()), table.separator.strip(" ") or None
    if (numbers := parse(lines)) is None:
        bad = next(n for n, line in enumerate(lines) if parse([line]) is None)
        raise InvalidInput(
            f"{path}, line {first + bad}: {listed(table.columns)} must be numbers, each under its "
            f"header. It is: {shown(lines[bad].strip(), 120)}"
        )
    return numbers
