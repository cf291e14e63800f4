"""What the text files of MOTChallenge share, whether they hold masks or boxes."""

import configparser
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats.files import File
from evaluator.geometry import rle
from evaluator.manifest import Sequence, id_key
from evaluator.support.arrays import Array

NOT_A_SEQUENCE = re.compile(
    r"(^|/)(seqmaps/|det/|readme|licen[cs]e)|seqmap[^/]*$|_summary\.txt$", re.IGNORECASE
)
# Three numbers in a row anywhere, so that a damaged first line does not pass for a header.
ROW = re.compile(r'\d"?[ \t]*([,; \t])[ \t,;"]*-?[\d.]+(?:[eE][-+]\d+)?[ \t,;"]+-?\d')
NUMBERS = re.compile(r"[-+\d.eE]+")
COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]?[ \t,;]+\d)")  # and not a spreadsheet's #N/A
SEQMAP_ROW = re.compile(
    r"^[ \t]*(.+(?= empty )|[^\s,]+)[ \t,]+[^\s,]+[ \t,]+(\d{1,9})[ \t,]+(\d{1,9})\b", re.M
)
MAX_HEADER_LINES = 20
SAMPLE = 4000  # bytes
NO_FILE = File(PurePosixPath(), 0, bytes)  # for a sequence that a submission lacks


def sequence_files(files: list[File]) -> list[File]:
    texts = (file for file in files if file.suffix == ".txt")
    return [file for file in texts if not NOT_A_SEQUENCE.search(str(file.path))]


def with_content(files: dict[str, File]) -> set[str]:
    """The keys of the files that hold more than blanks."""
    return {name for name, file in files.items() if (data := file.read()) and not data.isspace()}


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace")


def count_lines(data: bytes) -> int:
    return data.count(b"\n" if b"\n" in data else b"\r")


def layout(data: bytes) -> tuple[int, str | None]:
    """How many lines of title and header there are, and the separator unless it is blanks."""
    for number, line in enumerate(islice(lines_of(data), MAX_HEADER_LINES)):
        if row := ROW.search(line, 0, 200):
            return number, row[1].strip() or None
    return 0, None


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;"\n') or bool(COMMENT.match(line))


def holds_boxes(file: File) -> bool:
    """Whether most of its first rows are six numbers or more, of which the sixth is no mask."""
    lines = [line.strip("\ufeff\n") for line in lines_of(file.read()[:SAMPLE])]
    rows = [row for line in lines if (row := ROW.search(line, 0, 200))]
    fields = [re.findall(f'[^{row[1]}, \t"]+', row.string) for row in rows]  # masks hold ";"
    fields = [one for one in fields if NUMBERS.fullmatch("".join(one[:6]))]
    boxes = [one for one in fields if len(one) > 6 or (len(one) == 6 and not _is_mask(*one[3:]))]
    return 2 * len(boxes) > len(rows)


def _is_mask(height: str, width: str, counts: str) -> bool:
    if not all(side.isdecimal() and len(side) < 5 for side in (height, width)):
        return False
    lengths, order = np.array([len(counts)]), np.zeros(1, np.int64)
    return not rle.decode([counts], lengths, order, int(height) * int(width)).faults.any()


def stated_sequences(files: list[File]) -> dict[str, Sequence]:
    """What KITTI's seqmaps and MOTChallenge's seqinfo.ini say, by the key of each sequence."""
    stated = {}
    for file in files:
        if "seqmap" in file.path.name.lower():
            for name, first, last in SEQMAP_ROW.findall("\n".join(_text(file).splitlines())):
                stated[id_key(name)] = Sequence(name, int(last) - int(first) + 1, None, int(first))
        elif file.path.name.lower() == "seqinfo.ini":
            stated[id_key(file.path.parent.name)] = _sequence_info(file)
    return stated


def _sequence_info(file: File) -> Sequence:
    info = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        info.read_file(re.sub(r"(?i)\[sequence]", "[sequence]", _text(file)).splitlines())
        length, facts = info.getint("sequence", "seqlength"), info["sequence"]
    except configparser.Error, ValueError:
        raise InvalidInput(
            f"{file}: expected a [Sequence] section with a whole number as seqLength."
        ) from None
    height, width = (facts.get(key, "") for key in ("imheight", "imwidth"))
    has_size = all(re.fullmatch("[1-9][0-9]{,3}", side) for side in (height, width))
    size = (int(height), int(width)) if has_size else None
    return Sequence(file.path.parent.name or facts.get("name", ""), length, size, 1)


def _text(file: File) -> str:
    return file.utf8().decode()


def outside_range(frames: Array, sequence: Sequence) -> Array:
    outside: Array = (frames < sequence.first_frame) | (frames > _last_frame(sequence))
    return outside


def range_problem(frame: int, sequence: Sequence) -> str:
    if (frame, sequence.first_frame) == (0, 1):
        return (
            "the file counts frames from 0, but the labels count from 1, as MOTChallenge does. "
            "Add 1 to every frame number."
        )
    return (
        f"the frame is outside the range {sequence.first_frame} to {_last_frame(sequence)}. "
        f"Frames count from {sequence.first_frame} here."
    )


def _last_frame(sequence: Sequence) -> int:
    return (
        sequence.first_frame - 1 + (limits.FRAMES if sequence.length is None else sequence.length)
    )


def repeats(frames: Array, tracks: Array) -> Array:
    """The rows whose frame and track an earlier row has."""
    keys: Array = frames * limits.TRACKS + tracks
    if np.diff(np.sort(keys)).all():
        return keys[:0]
    return np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
