"""The lines of one file of boxes: `frame, id, left, top, width, height, flag or score, class`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, shown
from evaluator.formats import text
from evaluator.formats.files import File
from evaluator.geometry.rows import UNSCORED, Rows
from evaluator.manifest import Sequence
from evaluator.support.arrays import Array

LINE_FORM = "Each line must begin with the numbers `frame, id, left, top, width, height`."
BOX, WITH_SCORE, WITH_CLASS = 6, 7, 8  # columns
CLASSES = range(1, 14)
CORNERS = re.compile(r"(bb_)?(x_?2|x_?max|right)")
FARTHEST = 1e9
BLOCK = 2**15  # bytes, whose numbers fit into the cache
DETECTIONS = (
    "the id is -1, so these are detections, and no tracks. Run a tracker that gives them ids."
)

decode_numbers = msgspec.json.Decoder(list[float]).decode


class Lines:
    """A file's numbers. `most` is how many columns are of use, and `least` how many will do."""

    def __init__(self, file: File, most: int, least: int = 0) -> None:
        self.file, data = file, file.utf8(LINE_FORM)
        if text.count_lines(data) > limits.BOXES_PER_FILE:
            raise InvalidInput(
                f"{file} has more than the limit of {limits.BOXES_PER_FILE:,} lines."
            )
        self._header_lines, self._separator = text.layout(data)
        self._data = data if self._separator == "," else data.replace(b",", b".")  # decimal commas
        first = next((line for _, line in self._numbered()), "")
        self._check_header(first)
        self._columns = range(max(BOX, min(most, self._count(first))))
        self.table = self._read(least) if first else np.empty((0, most))

    def number(self, row: int) -> int:
        return next(islice(self._numbered(), row, None))[0]

    def _numbered(self) -> Iterator[tuple[int, str]]:
        lines = islice(enumerate(text.lines_of(self._data), 1), self._header_lines, None)
        return ((number, line) for number, line in lines if not text.is_blank(line))

    def _check_header(self, first: str) -> None:
        """Columns are known by their place, so a header must not say otherwise."""
        header = [*islice(text.lines_of(self._data), self._header_lines), ""][-2:][0]
        names = [one.strip(' "#\ufeff\n').lower() for one in header.split(self._separator)]
        is_odd = len(names) >= BOX and (
            re.fullmatch(r"|(track|object)?_?id", names[0]) or CORNERS.fullmatch(names[4])
        )
        if is_odd or re.match(r"[,;]?0\W1\W2\W3\W4\W5(\W6|\s*$)", first):
            raise InvalidInput(
                f"{self.file}: the header `{shown((header if is_odd else first).strip())}` "
                f"names other columns. {LINE_FORM} In pandas, set index=False, header=False."
            )

    def _count(self, line: str) -> int:
        return len(line.strip(" \t,;\n").split(self._separator))

    def _parse(self, lines: Iterable[str]) -> Array | None:
        try:
            return np.loadtxt(
                lines, delimiter=self._separator, usecols=self._columns, comments=None,
                quotechar='"', ndmin=2,
            )  # fmt: skip
        except ValueError:
            return None

    def _read(self, least: int) -> Array:
        if (table := _plain_table(self._data)) is not None and table.shape[1] >= BOX:
            return table[:, : len(self._columns)]
        table = self._parse(line for _, line in self._numbered())
        if table is None and least:
            self._columns = range(least)
            table = self._parse(line for _, line in self._numbered())
        if table is None:
            self.file.refuse_other_kinds(self._data, LINE_FORM)
            raise self._first_fault()
        *others, last = re.split(r"[\r\n]+", self._data[-1000:].decode(errors="replace"))
        if (
            len(others) > 1
            and not text.is_blank(last)
            and self._count(last) < self._count(others[-1])
        ):
            raise InvalidInput(f"{self.file}: the last line is cut short. Write the file again.")
        return table

    def _first_fault(self) -> InvalidInput:
        lines, problems = self._numbered(), Problems()
        while not problems and (block := list(islice(lines, 1000))):
            for number, line in block if self._parse(one for _, one in block) is None else ():
                if self._parse([line]) is None:
                    needs = f" This file's have {len(self._columns)} or more." * (
                        len(self._columns) > BOX
                    )
                    cause = f"cannot read `{shown(line.strip())}`. {LINE_FORM}{needs}"
                    problems.add(f"{self.file}, line {number}", cause)
        return InvalidInput(*problems or [f"{self.file} has a quote that does not close."])


def _plain_table(data: bytes) -> Array | None:
    """For lines of equally many numbers as JSON spells them, which msgspec parses quicker."""
    data = data.strip() + b"\n"
    separator = b"," if b"," in data[:200] else b" "
    skeleton = data.translate(None, bytes(set(range(256)) - {*separator, *b"\n"}))
    line = skeleton[: skeleton.index(b"\n") + 1]
    if skeleton != line * (len(skeleton) // len(line)):
        return None
    data, start, used = data.translate(bytes.maketrans(b"\n" + separator, b",,")), 0, 0
    numbers = np.empty(len(skeleton))
    try:
        while start < len(data):
            end = data.find(b",", min(start + BLOCK, len(data) - 1))
            block = decode_numbers(b"[%b]" % data[start:end])
            numbers[used : used + len(block)] = np.fromiter(block, float, len(block))
            start, used = end + 1, used + len(block)
    except msgspec.DecodeError:
        return None
    return numbers.reshape(-1, len(line)) if used == len(numbers) else None


def true_rows(file: File, sequence: Sequence) -> Rows:
    """A box is scored if its flag is not 0 and, where the labels have classes, its class is 1."""
    lines = Lines(file, WITH_CLASS)
    flags, classes = (
        lines.table[:, column] if column < lines.table.shape[1] else np.ones(len(lines.table))
        for column in (BOX, WITH_SCORE)
    )
    is_class, warnings = np.isin(classes, CLASSES), []
    if not is_class.all():
        if is_class.mean() > 0.5:
            warnings.append(
                f"the class {classes[~is_class][0]:g} is not from 1 to 13, so all classes count."
            )
        classes = np.ones(len(classes))
    categories = np.where((flags != 0) & (classes == 1), 0, UNSCORED - classes)
    if len(categories) and categories.all():
        warnings.append("no box is scored: that needs a flag other than 0, and the class 1.")
    rows = _rows(lines, sequence, categories.astype(np.int64), np.ones(len(classes), bool))
    for warning in warnings:
        rows.warnings.add(str(file), warning)
    return rows


def predicted_rows(file: File, sequence: Sequence, min_score: float | None) -> Rows:
    lines = Lines(file, WITH_SCORE, BOX)
    scores = (
        lines.table[:, BOX] if lines.table.shape[1] > BOX else np.full(len(lines.table), np.nan)
    )
    if min_score is not None and np.isnan(scores).any():
        raise InvalidInput(f"{file} has no scores in column 7, so a least score cannot apply.")
    keep = np.ones(len(scores), bool) if min_score is None else scores >= min_score
    rows = _rows(lines, sequence, np.zeros(len(keep), np.int64), keep)
    return replace(rows, scores=scores[keep])


def _rows(lines: Lines, sequence: Sequence, categories: Array, keep: Array) -> Rows:
    table, problems = lines.table, Problems()

    def place(row: int) -> str:
        return f"Sequence {shown(sequence.id)} ({lines.file}, line {lines.number(row)})"

    def refuse(wrong: Array, cause: str | Callable[[int], str]) -> None:
        """A row is blamed only for its first fault."""
        if len(rows := np.flatnonzero(wrong & keep)):
            problems.add(
                place(rows[0]), cause if isinstance(cause, str) else cause(rows[0]), len(rows)
            )
            keep[rows] = False

    frames, ids, left, top, width, height = np.ascontiguousarray(table[:, :BOX].T)
    farthest = np.maximum.reduce([np.abs(one) for one in (left, top, width, height)])
    refuse(~(farthest < FARTHEST), "the box has a number that is not finite, or far too large.")
    for numbers, name in ((frames, "frame"), (ids, "id")):
        is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)
        refuse(~is_whole, f"the {name} must be a whole number. {LINE_FORM}")
    refuse(ids == -1, DETECTIONS)
    refuse((width < 0) | (height < 0), f"the width or the height is negative. {LINE_FORM}")
    refuse(
        text.outside_range(frames, sequence), lambda row: text.range_problem(frames[row], sequence)
    )
    kept = np.flatnonzero(keep)
    given_ids, tracks = np.unique(ids[kept], return_inverse=True)
    if len(given_ids) > limits.TRACKS:
        raise InvalidInput(f"{lines.file} has more than the limit of {limits.TRACKS:,} tracks.")
    frames = frames[kept].astype(np.int64)
    if len(twice := kept[text.repeats(frames, tracks)]):
        cause = f"the id {ids[twice[0]]:.0f} occurs twice in the frame. Give each box its own."
        problems.add(place(twice[0]), cause, len(twice))
    return Rows(
        sequence.size or (1, 1), frames, tracks, given_ids.astype(int).tolist(), categories[kept],
        [], lambda row: place(kept[row]), problems, Problems(), boxes=table[kept, 2:BOX],
    )  # fmt: skip
