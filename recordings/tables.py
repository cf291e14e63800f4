"""CSV files as people save them, with columns found by their names."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import msgspec

from evaluator.errors import InvalidInput, listed, shown

Row = TypeVar("Row", bound=msgspec.Struct)

SEPARATORS = ",;\t| "
COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A|#)")  # but not a spreadsheet's #REF! or ####
TITLE_LINES = 20  # that may stand above the header


@dataclass(frozen=True)
class Table:
    lines: Iterator[str]  # from the first row on
    first_line: int
    separator: str
    columns: dict[str, int]
    width: int

    def is_too_wide(self, line: str) -> bool:
        """As when a cell holds the separator, and has no quotes."""
        if line.count(self.separator) < self.width or COMMENT.match(line):
            return False
        return any(_split(line, self.separator)[self.width :])

    def cells(self, line: str) -> dict[str, str]:
        """Those that are not empty, by name. There are none in a comment."""
        cells = [] if COMMENT.match(line) else _split(line, self.separator)
        return {name: cells[n] for name, n in self.columns.items() if n < len(cells) and cells[n]}


@contextmanager
def open_table(path: Path, names: Sequence[str], may_lack_header: bool = False) -> Iterator[Table]:
    """With no header, a file must have just these columns, in order, and only numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            top = list(islice(file, TITLE_LINES))
            skipped, separator, header = _header(path, top, names, may_lack_header)
            if twice := [name for name in names if header.count(_key(name)) > 1]:
                raise InvalidInput(f"{path} has the column {listed(twice)} twice. Keep one.")
            columns = {name: header.index(_key(name)) for name in names}
            yield Table(chain(top[skipped:], file), skipped + 1, separator, columns, len(header))
    except (UnicodeDecodeError, csv.Error):
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None


def read_rows(path: Path, kind: type[Row]) -> dict[int, Row]:
    """By line number."""
    names, rows = kind.__struct_fields__, {}
    with open_table(path, names, may_lack_header=True) as table:
        for number, line in enumerate(table.lines, table.first_line):
            if table.is_too_wide(line):
                raise InvalidInput(
                    f"{path}, line {number}: it has more cells than the header. Put quotes around "
                    "a cell that holds the separator."
                )
            if cells := table.cells(line):
                values = {name: _with_decimal_point(cell) for name, cell in cells.items()}
                try:
                    rows[number] = msgspec.convert(values, kind, strict=False)
                except msgspec.ValidationError as error:
                    raise InvalidInput(
                        f"{path}, line {number}: {error}. The row is: {shown(line.strip(), 120)}"
                    ) from None
    if not rows:
        raise InvalidInput(f"{path} has no rows.")
    return rows


def _with_decimal_point(cell: str) -> str:
    """1,234 could be either kind of comma, so it stays, and is refused as a number."""
    return re.sub(r"^(-?0|-?[0-9]+(?!,[0-9]{3}$)),([0-9]+)$", r"\1.\2", cell)


def _header(
    path: Path, top: list[str], names: Sequence[str], may_be_missing: bool
) -> tuple[int, str, list[str]]:
    """How many lines come before the first row, the separator, and the name of each column."""
    keys = list(map(_key, names))
    for number, line in enumerate(top):
        for separator in SEPARATORS:
            cells = [_key(cell) for cell in _split(line.lstrip("#%"), separator)]
            if set(keys) <= set(cells):
                return number + 1, separator, cells
    first = next((line for line in top if line.strip() and not COMMENT.match(line)), "")
    for separator in SEPARATORS * may_be_missing:
        cells = _split(first, separator)
        if len(cells) == len(keys) and all(re.fullmatch(r"-?[0-9.]+", one) for one in cells):
            return 0, separator, keys
    raise InvalidInput(
        f"{path} needs a header with the columns {listed(names)}. "
        f"It begins with: {shown(first.strip(), 120) or 'nothing'}"
    )


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip("\r\n ")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold()).replace("color", "colour")
