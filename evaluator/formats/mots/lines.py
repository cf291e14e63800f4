"""The lines of one MOTS text file: `frame id class height width rle`."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats.contents import size_problem
from evaluator.formats.files import File
from evaluator.geometry.rows import IGNORE_REGION, Rows
from evaluator.manifest import Sequence
from evaluator.support.arrays import Array

# Three numbers in a row anywhere, so that a damaged first line does not pass for a header.
ROW = re.compile(r"\d[ \t]*([,; \t])[ \t,;]*-?[\d.]+[ \t,;]+-?\d")
COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]?[ \t,;]+\d)")  # and not a spreadsheet's #N/A
MAX_HEADER_LINES = 20
LINE_FORM = "Each line must be `frame id class height width rle`."


@dataclass(frozen=True)
class Lines:
    file: File
    line_numbers: Array
    fields: Array  # frame, id, class, height, width
    counts: list[str]
    problems: Problems
    warnings: Problems


def read_lines(file: File) -> Lines:
    data = file.utf8(LINE_FORM).replace(b'"', b"")
    if data.count(b"\n" if b"\n" in data else b"\r") > limits.LINES_PER_FILE:
        raise InvalidInput(f"{file} has more than the limit of {limits.LINES_PER_FILE:,} lines.")
    header_lines, separator = _layout(data)
    numbers: list[int] = []
    fields: list[int] = []
    counts: list[str] = []
    problems = Problems()
    whole, ids = _WholeNumbers(), _WholeNumbers()
    for number, line in enumerate(islice(_lines(data), header_lines, None), header_lines + 1):
        try:
            frame, track, category, height, width, rle = line.split(separator, 5)
            rle = rle.strip(" \t,\n")
            if " " in rle or "," in rle or "\t" in rle:
                raise ValueError("further fields")
            fields += whole[frame], ids[track], whole[category], whole[height], whole[width]
        except ValueError:
            if line.strip(" \t,;\n") and not COMMENT.match(line):
                cause = f"cannot read `{shown(line.strip())}`. {LINE_FORM}"
                problems.add(f"{file}, line {number}", cause)
                if problems.is_full:
                    break
        else:
            numbers.append(number)
            counts.append(rle)
            if len(ids) > limits.TRACKS:
                raise InvalidInput(f"{file} has more than the limit of {limits.TRACKS:,} tracks.")
    if problems:
        file.refuse_other_kinds(data, LINE_FORM)
    table = np.array(fields, np.int64).reshape(-1, 5)
    return Lines(file, np.array(numbers, np.int64), table, counts, problems, Problems())


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def _layout(data: bytes) -> tuple[int, str | None]:
    """How many lines of title and header there are, and the separator unless it is blanks."""
    for number, line in enumerate(islice(_lines(data), MAX_HEADER_LINES)):
        if row := ROW.search(line, 0, 200):
            return number, row[1].strip() or None
    return 0, None


class _WholeNumbers(dict[str, int]):
    """Parses each spelling once: a file repeats a few hundred of them."""

    def __missing__(self, text: str) -> int:
        value = int(text) if text.isdigit() else float(text)
        if not abs(value) < 2**63 or value != int(value):
            raise ValueError(text)
        self[text] = int(value)
        return int(value)


def to_rows(lines: Lines, sequence: Sequence, categories: dict[int, int]) -> Rows:
    """Keep the rows whose class is a key of `categories`, which numbers them."""
    frames, ids, classes, heights, widths = lines.fields.T
    size = sequence.size or size_of(lines, sequence.id) or (1, 1)
    last_frame = sequence.first_frame - 1
    last_frame += limits.FRAMES if sequence.length is None else sequence.length
    problems, warnings = Problems.joined([lines.problems]), Problems.joined([lines.warnings])

    def place(row: int) -> str:
        return (
            f"Sequence {shown(sequence.id)}, track {ids[row]}, frame {frames[row]} "
            f"({lines.file}, line {lines.line_numbers[row]})"
        )

    def report(wrong: Array, cause: Callable[[int], str]) -> None:
        if len(wrong):
            problems.add(place(wrong[0]), cause(wrong[0]), len(wrong))

    scored = np.zeros(len(classes), bool)
    numbers = np.zeros(len(classes), np.int64)
    for category, number in categories.items():
        scored |= classes == category
        numbers[classes == category] = number
    if not scored.all():
        warnings.add(
            f"Sequence {shown(sequence.id)}",
            f"ignored {np.count_nonzero(~scored)} rows of class "
            f"{listed(np.unique(classes[~scored]))}, which is not scored.",
        )

    wrong_size = scored & ((heights != size[0]) | (widths != size[1]))
    report(
        np.flatnonzero(wrong_size),
        lambda row: size_problem((int(heights[row]), int(widths[row])), size),
    )
    outside = scored & ((frames < sequence.first_frame) | (frames > last_frame))
    report(np.flatnonzero(outside), lambda row: _range_problem(frames[row], sequence, last_frame))
    keep = scored & ~wrong_size & ~outside & np.fromiter(map(bool, lines.counts), bool)
    kept = np.flatnonzero(keep)
    given_ids, tracks = np.unique(ids[kept], return_inverse=True)
    report(
        kept[_repeats(frames[kept], tracks, numbers[kept])],
        lambda _: "this id occurs twice in the frame. Give each mask its own.",
    )

    counts = list(compress(lines.counts, keep.tolist()))
    return Rows(
        size, frames[kept], tracks, given_ids.tolist(), numbers[kept], counts,
        lambda row: place(kept[row]), problems, warnings,
    )  # fmt: skip


def _range_problem(frame: int, sequence: Sequence, last_frame: int) -> str:
    if (frame, sequence.first_frame) == (0, 1):
        return (
            "the file counts frames from 0, but the labels count from 1, as MOTChallenge does. "
            "Add 1 to every frame number."
        )
    return (
        f"the frame is outside the range {sequence.first_frame} to {last_frame}. "
        f"Frames count from {sequence.first_frame} here."
    )


def size_of(lines: Lines, name: str) -> tuple[int, int] | None:
    if not len(lines.fields):
        return None
    height, width = lines.fields[0, 3:].tolist()
    return Sequence(name, None, (height, width)).size


def _repeats(frames: Array, tracks: Array, categories: Array) -> Array:
    """Marks the rows whose frame and track an earlier row has."""
    repeated: Array = categories != IGNORE_REGION
    objects = np.flatnonzero(repeated)
    _, first = np.unique(frames[objects] * limits.TRACKS + tracks[objects], return_index=True)
    repeated[objects[first]] = False
    return repeated
