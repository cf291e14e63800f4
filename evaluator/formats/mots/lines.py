"""The lines of one MOTS text file: `frame id class height width rle`."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats import text
from evaluator.formats.contents import Reading, size_problem
from evaluator.formats.files import File
from evaluator.geometry.rows import IGNORE_REGION, Rows
from evaluator.manifest import Sequence
from evaluator.support.arrays import Array

LINE_FORM = "Each line must be `frame id class height width rle`."


@dataclass(frozen=True)
class Lines:
    file: File
    line_numbers: Array
    fields: Array  # frame, id, class, height, width
    counts: list[str]
    problems: Problems


def read_lines(file: File) -> Lines:
    data = file.utf8(LINE_FORM).replace(b'"', b"")
    if text.count_lines(data) > limits.LINES_PER_FILE:
        raise InvalidInput(f"{file} has more than the limit of {limits.LINES_PER_FILE:,} lines.")
    header_lines, separator = text.layout(data)
    numbers: list[int] = []
    fields: list[int] = []
    counts: list[str] = []
    problems = Problems()
    whole, ids = _WholeNumbers(), _WholeNumbers()
    for number, line in enumerate(
        islice(text.lines_of(data), header_lines, None), header_lines + 1
    ):
        try:
            frame, track, category, height, width, rle = line.split(separator, 5)
            rle = rle.strip(" \t,\n")
            if " " in rle or "," in rle or "\t" in rle:
                raise ValueError("further fields")
            fields += whole[frame], ids[track], whole[category], whole[height], whole[width]
        except ValueError:
            if not text.is_blank(line):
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
    return Lines(file, np.array(numbers, np.int64), table, counts, problems)


class _WholeNumbers(dict[str, int]):
    """Parses each spelling once: a file repeats a few hundred of them."""

    def __missing__(self, word: str) -> int:
        value = int(word) if word.isdigit() else float(word)
        if not abs(value) < 2**63 or value != int(value):
            raise ValueError(word)
        self[word] = int(value)
        return int(value)


def to_rows(lines: Lines, sequence: Sequence, categories: dict[int, int], reading: Reading) -> Rows:
    """Keep the rows whose class is a key of `categories`, which numbers them."""
    frames, ids, classes, heights, widths = lines.fields.T
    size = sequence.size or size_of(lines, sequence.id) or (1, 1)
    problems, warnings = Problems.joined([lines.problems]), Problems()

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
        rows = f"{np.count_nonzero(~scored)} rows of class {listed(np.unique(classes[~scored]))}"
        reading.ignore(f"{rows}, which is not scored", f"Sequence {shown(sequence.id)}", warnings)

    wrong_size = scored & ((heights != size[0]) | (widths != size[1]))
    report(
        np.flatnonzero(wrong_size),
        lambda row: size_problem((int(heights[row]), int(widths[row])), size),
    )
    outside = scored & text.outside_range(frames, sequence)
    report(np.flatnonzero(outside), lambda row: text.range_problem(frames[row], sequence))
    keep = scored & ~wrong_size & ~outside & np.fromiter(map(bool, lines.counts), bool)
    kept = np.flatnonzero(keep)
    given_ids, tracks = np.unique(ids[kept], return_inverse=True)
    objects = numbers[kept] != IGNORE_REGION
    report(
        kept[objects][text.repeats(frames[kept][objects], tracks[objects])],
        lambda _: "this id occurs twice in the frame. Give each mask its own.",
    )

    counts = list(compress(lines.counts, keep.tolist()))
    return Rows(
        size, frames[kept], tracks, given_ids.tolist(), numbers[kept], counts,
        lambda row: place(kept[row]), problems, warnings,
    )  # fmt: skip


def size_of(lines: Lines, name: str) -> tuple[int, int] | None:
    if not len(lines.fields):
        return None
    height, width = lines.fields[0, 3:].tolist()
    return Sequence(name, None, (height, width)).size  # which checks the limits
