"""CSV files as people save them, with columns found by their names or their order."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import msgspec

from evaluator.errors import InvalidInput, listed, shown
from recordings.files.kinds import kind_of

SEPARATORS = ",;\t| "
# What a spreadsheet writes for a value, in any language: #DIV/0!, #¿NOMBRE?, #N/A, #NV, ####.
ERROR = re.compile(r"#(?:[^\s,;|a-z]+[!?]|\w/\w|NV|GETTING_DATA|##+)")
COMMENT = re.compile(rf"\s*(?!{ERROR.pattern}(?:\s*(?:[,;|\t]|$)| +[-0-9#]))#")
VALUE = re.compile(
    rf"[-+]?[0-9]*[.,]?[0-9]+\.?(?:[eE][-+]?[0-9]+)?|(?i:true|false)|{ERROR.pattern}"
)
TITLE_LINES = 20  # that may stand above the header


class NoHeader(InvalidInput):
    pass


@dataclass(frozen=True)
class Table:
    lines: Iterator[str]  # from the first row on
    first_line: int
    separator: str
    columns: dict[str, int]
    width: int

    def is_too_wide(self, line: str) -> bool:
        """Whether a line has more cells than the header, as when one lacks its quotes."""
        if line.count(self.separator) < self.width or COMMENT.match(line):
            return False
        return any(_split(line, self.separator)[self.width :])

    def cells(self, line: str) -> dict[str, str]:
        """A line's cells that are not empty, by name. There are none in a comment."""
        cells = [] if COMMENT.match(line) else _split(line, self.separator)
        return {name: cells[n] for name, n in self.columns.items() if n < len(cells) and cells[n]}


@contextmanager
def open_table(
    path: Path, names: Sequence[str], may_lack_header: bool = False, order: Sequence[str] = ()
) -> Iterator[Table]:
    """Opens a table. `order` names the columns of a file that needs no header, and
    `may_lack_header` allows one that has just `names`, in order, and only numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            top = list(islice(file, TITLE_LINES))
            skipped, separator, header = (
                _first_row(path, top, names, order)
                if order
                else _header(path, top, names, may_lack_header)
            )
            if twice := [name for name in names if header.count(_key(name)) > 1]:
                raise InvalidInput(f"{path} has the column {listed(twice)} twice. Keep one.")
            columns = {name: header.index(_key(name)) for name in names}
            yield Table(chain(top[skipped:], file), skipped + 1, separator, columns, len(header))
    except (UnicodeDecodeError, csv.Error, NoHeader) as error:
        if kind := kind_of(path):
            raise InvalidInput(f"{path} is {kind}. It must be a table in plain text.") from None
        if isinstance(error, NoHeader):
            raise
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None


def read_rows[Row: msgspec.Struct](path: Path, kind: type[Row]) -> dict[int, Row]:
    """A table's rows by line number."""
    names, rows = kind.__struct_fields__, {}
    faults: dict[str, list[tuple[int, str]]] = defaultdict(list)
    with open_table(path, names, may_lack_header=True) as table:
        for number, line in enumerate(table.lines, table.first_line):
            try:
                if (row := _row(table, line, kind)) is not None:
                    rows[number] = row
            except (InvalidInput, msgspec.ValidationError) as error:
                faults[str(error)].append((number, line))
    if faults:
        raise InvalidInput(*(row_fault(path, cause, where) for cause, where in faults.items()))
    if not rows:
        raise InvalidInput(f"{path} has no rows.")
    return rows


def write_rows(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def row_fault(path: Path, cause: str, lines: list[tuple[int, str]]) -> str:
    """The message for a fault, once for all the numbered `lines` that have it."""
    (number, line), (last, _) = lines[0], lines[-1]
    again = f" ({len(lines):,} such rows up to line {last})" if len(lines) > 1 else ""
    return f"{path}, line {number}{again}: {cause}. The row is: {shown(line.strip(), 120)}"


def _row[Row: msgspec.Struct](table: Table, line: str, kind: type[Row]) -> Row | None:
    if table.is_too_wide(line):
        raise InvalidInput(
            "it has more cells than the header. Put quotes around a cell that holds the separator"
        )
    cells = {name: _with_decimal_point(cell) for name, cell in table.cells(line).items()}
    if any(map(ERROR.fullmatch, cells.values())):
        raise InvalidInput("a cell holds a spreadsheet's error. Put its value there")
    return msgspec.convert(cells, kind, strict=False) if cells else None


def _with_decimal_point(cell: str) -> str:
    """A cell with its decimal comma as a point. 1,234 could be either kind, so it stays."""
    return re.sub(r"^(-?0|-?[0-9]+(?!,[0-9]{3}$)),([0-9]+)$", r"\1.\2", cell)


def _header(
    path: Path, top: list[str], names: Sequence[str], may_be_missing: bool
) -> tuple[int, str, list[str]]:
    """How many lines come before the first row, the separator, and the name of each column."""
    keys = list(map(_key, names))
    if header := _find_header(top, keys):
        return header
    first = next((line for line in top if line.strip() and not COMMENT.match(line)), "")
    for separator in SEPARATORS * may_be_missing:
        cells = _split(first, separator)
        if len(cells) == len(keys) and all(re.fullmatch(r"-?[0-9.]+", one) for one in cells):
            return 0, separator, keys
    raise NoHeader(
        f"{path} needs a header with the columns {listed(names)}. "
        f"It begins with: {shown(first.strip(), 120) or 'nothing'}"
    )


def _find_header(top: list[str], keys: list[str]) -> tuple[int, str, list[str]] | None:
    for number, line in enumerate(top):
        for separator in SEPARATORS:
            cells = [_key(cell) for cell in _split(line.lstrip("#%"), separator)]
            if set(keys) <= set(cells):
                return number + 1, separator, cells
    return None


def _first_row(
    path: Path, top: list[str], names: Sequence[str], order: Sequence[str]
) -> tuple[int, str, list[str]]:
    """As `_header`. Titles may stand above it, which have few numbers and no room for a row."""
    header = _find_header(top, list(names))
    if header and any(header[2].index(name) != order.index(name) for name in names):
        raise InvalidInput(
            f"{path}, line {header[0]}: the header has {listed(header[2])}, but the order given "
            f"is {listed(order)}. Leave --columns out, or correct it."
        )
    for number, line in enumerate(top):
        splits = {separator: _split(line, separator) for separator in SEPARATORS}
        values = {one: sum(bool(VALUE.fullmatch(cell)) for cell in splits[one]) for one in splits}
        separator = max(values, key=lambda one: (values[one], len(splits[one])))
        is_wide = separator != " " and len(splits[separator]) >= len(order)
        if values[separator] >= (1 if is_wide else 3) and not COMMENT.match(line):
            return number, separator, list(order)
    raise NoHeader(f"{path} has no row of {len(order)} numbers in its first {len(top)} lines.")


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip("\r\n ")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold()).replace("color", "colour")
