"""Events from a CSV file, whatever its columns are called, or from text with no header."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress, count, islice
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput, listed
from evaluator.formats.events.format import COLUMNS
from evaluator.support.arrays import Array
from recordings.events.columns import Batch, Events, Source
from recordings.files.csv_tables import COMMENT, NoHeader, Table, open_table, row_fault
from recordings.progress import warn

SUFFIXES = (".csv", ".tsv", ".txt")
MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}
TRUTH = {"true": 1, "false": 0}
BLOCK = 2**16


@contextmanager
def open_events(
    path: Path, size: tuple[int, int] | None, columns: dict[str, str] | list[str], unit: str | None
) -> Iterator[Source]:
    """Opens events as text. `columns` lists the file's, or gives the headers that differ from
    ours. Labels are read only if it has `instance`."""
    headers, order = (columns, []) if isinstance(columns, dict) else ({}, columns)
    names = [headers.get(column, column) for column in COLUMNS[: 4 + ("instance" in columns)]]
    if len({name.casefold() for name in names}) < len(names):
        raise InvalidInput(f"--columns would read one column twice: {listed(names)}.")
    try:
        with open_table(path, names, order=order) as table:
            if not size:
                raise InvalidInput(f"{path}: give the sensor's --size, such as 768x640.")
            yield Source(size, _batches(path, table, unit, bool(order)), may_leave_frame=True)
    except NoHeader as error:
        raise InvalidInput(
            str(error),
            "List the columns in the file's order, as in --columns t,x,y,p, or name their "
            "headers, as in --columns t=time,p=polarity.",
        ) from None


def _batches(path: Path, table: Table, unit: str | None, by_order: bool) -> Iterator[Batch]:
    def refuse(is_wrong: Array, cause: str) -> None:
        if is_wrong.any():
            wrong = [(number, lines[number - first]) for number in numbers[is_wrong].tolist()]
            raise InvalidInput(row_fault(path, cause, wrong))

    names, blank = list(table.columns), f'{table.separator} \t"\n'
    for first in count(table.first_line, BLOCK):
        if not (lines := list(islice(table.lines, BLOCK))):
            return
        is_row = [
            bool(line.strip(blank)) and not ("#" in line and COMMENT.match(line)) for line in lines
        ]
        rows, numbers = list(compress(lines, is_row)), first + np.flatnonzero(is_row)
        if not rows:
            continue
        if (values := _parse(table, rows)) is None:
            is_wrong = np.array([_parse(table, [row]) is None for row in rows])
            refuse(is_wrong, f"{listed(names)} must be numbers, each in its own column")
        assert values is not None
        x, y, t, p, *labels = values.T
        if by_order:
            refuse(~np.isin(p, (-1, 0, 1)), "`p` must be 1, 0 or -1. Check the order in --columns")
        if unit is None and by_order and _are_seconds(t):
            unit = "s"
            warn(f"{path}: `t` is taken as seconds. --time-unit gives another unit.")
        unit = unit or "us"
        if unit == "us":
            refuse(t % 1 != 0, f"`{names[2]}` has fractions. Give its --time-unit")
        t = np.round(t * MICROSECONDS[unit])
        refuse(abs(t) >= 2**62, f"`{names[2]}` is too large. Check its --time-unit")
        for ids in labels:
            is_wrong = (ids < 0) | (ids >= 2**32) | (ids % 1 != 0)
            refuse(is_wrong, f"`{names[4]}` must be whole numbers, and 0 for none")
        yield Batch(Events(x, y, t, p), next(iter(labels), None), numbers)


def _are_seconds(times: Array) -> bool:
    """Whether times are whole microseconds, as a camera's are, only if read as seconds."""

    def are_whole(unit: str) -> bool:
        micro = times * MICROSECONDS[unit]
        return bool((abs(micro - micro.round()) <= 0.002 + 2 * np.spacing(abs(micro))).all())

    return are_whole("s") and not are_whole("ms")


def _parse(table: Table, rows: list[str]) -> Array | None:
    if any(map(table.is_too_wide, rows)):
        return None
    if table.separator != ",":
        rows = [line.replace(",", ".") for line in rows]
    places, separator = list(table.columns.values()), table.separator.strip(" ") or None
    in_words: dict[int | str, Callable[[str], float]] = {places[3]: _polarity}
    for converters in (None, in_words):  # a converter is slow
        try:
            values = np.loadtxt(
                rows, delimiter=separator, usecols=places, converters=converters,
                comments=None, quotechar='"', ndmin=2,
            )  # fmt: skip
        except ValueError:
            continue
        return values if np.isfinite(values).all() else None
    return None


def _polarity(cell: str) -> float:
    return float(TRUTH.get(cell.strip().lower(), cell))
