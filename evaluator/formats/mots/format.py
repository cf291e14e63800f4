"""MOTS text, as in KITTI MOTS and MOTS20: which file is which sequence, and how long it is."""

import re
from functools import partial
from itertools import compress

import numpy as np

from evaluator.errors import InvalidInput, Problems, listed
from evaluator.formats.contents import Contents, Reading, coverage_warnings, files_of_sequences
from evaluator.formats.files import File, by_sequence, described, zipped
from evaluator.formats.format import SURE, Format, Instructions
from evaluator.formats.mots import writing
from evaluator.formats.mots.classes import IGNORE_CLASS, class_name, class_numbers
from evaluator.formats.mots.lines import Lines, read_lines, size_of, to_rows
from evaluator.formats.text import (
    NO_FILE,
    holds_boxes,
    sequence_files,
    stated_sequences,
    with_content,
)
from evaluator.geometry.rle import one_pixel
from evaluator.geometry.rows import IGNORE_REGION, Rows
from evaluator.manifest import Manifest, Sequence, frame_numbers, id_key

LINE = re.compile(rb"^(?:[0-9]+[ \t,;]+){5}\S", re.MULTILINE)
FRAME_0 = re.compile(rb'^[^\w.]*0+(\.0*)?"?[ \t,;]', re.MULTILINE)
CLASS_2 = re.compile(rb"^[^\w.]*(?:[-\d.]+[ \t,;]+){2}2[ \t,;]", re.MULTILINE)


def read_truth(files: list[File]) -> Contents[Rows]:
    lines = {name: read_lines(file) for name, file in by_sequence(sequence_files(files)).items()}
    stated = stated_sequences(files)
    sequences, usual_start = [], _first_frame(list(lines.values()))
    for name in sorted(lines):
        known = stated.get(id_key(name), Sequence(name, None, None, usual_start))
        sequences.append(
            Sequence(name, known.length, size_of(lines[name], name), known.first_frame)
        )
    classes = {number for one in lines.values() for number in one.fields[:, 2].tolist()}
    categories = {str(number): class_name(number) for number in sorted(classes - {IGNORE_CLASS})}
    if not categories:
        problems = Problems.joined(one.problems for one in lines.values())
        raise InvalidInput(*problems or ["The ground truth holds no object."])
    manifest = Manifest("mots", "mots", tuple(sequences), categories)
    numbers = class_numbers(manifest) | {IGNORE_CLASS: IGNORE_REGION}
    readers = {
        one.id: partial(to_rows, lines[one.id], one, numbers, Reading()) for one in sequences
    }
    return Contents(manifest, readers, sum(one.file.size for one in lines.values()))


def read_submission(files: list[File], manifest: Manifest, reading: Reading) -> Contents[Rows]:
    texts = sequence_files(files)
    if not texts:
        raise InvalidInput(
            "This ground truth is MOTS text, so a submission is a folder or zip with one "
            f"SEQUENCE.txt for each of {listed(one.id for one in manifest.sequences)}. "
            f"Found {described(files)}."
        )
    found, foreign = files_of_sequences(texts, manifest)
    filled, numbers = with_content(found), class_numbers(manifest)
    mixes_formats = manifest.format != "mots"
    stated = stated_sequences(files) if mixes_formats else {}
    if mixes_formats:
        _require_clear_start({n: found[n] for n in filled if id_key(n) not in stated}, manifest)
    if manifest.format == "mot" and any(CLASS_2.search(file.read()) for file in found.values()):
        numbers = {2: 0}  # pedestrians, whom boxes give the class 1

    def read(sequence: Sequence) -> Rows:
        lines = read_lines(found.get(sequence.id, NO_FILE))
        if mixes_formats:
            lines = _renumbered(lines, sequence, stated.get(id_key(sequence.id), sequence), reading)
        return to_rows(lines, sequence, numbers, reading)

    readers = {one.id: partial(read, one) for one in manifest.sequences}
    warnings = coverage_warnings(manifest, filled, foreign, reading.drops_nothing)
    return Contents(manifest, readers, sum(file.size for file in found.values()), warnings)


def _first_frame(files: list[Lines]) -> int:
    """MOTChallenge, whose files are named gt.txt, counts from 1, unless the labels show a 0."""
    return int(all(one.file.path.stem.lower() == "gt" and one.fields[:, 0].all() for one in files))


def _require_clear_start(files: dict[str, File], manifest: Manifest) -> None:
    """Text counts from 0 in KITTI and from 1 in MOTS20, and other labels do not say which."""
    from_0 = [
        files[one.id]
        for one in manifest.sequences
        if one.id in files and (one.sparse_numbers or [one.first_frame])[0] == 0
    ]
    if from_0 and not any(FRAME_0.search(file.read()) for file in from_0):
        raise InvalidInput(
            "The MOTS text has no frame 0, so it may count from 0 or from 1. Add a file "
            "`sequences.seqmap` with a line `SEQUENCE empty FIRST LAST` for each sequence."
        )


def _renumbered(lines: Lines, sequence: Sequence, own: Sequence, reading: Reading) -> Lines:
    """With the frames of labels in another format. `own` is what the text states of itself."""
    frames = lines.fields[:, 0]
    is_named = bool(sequence.frames and frame_numbers(sequence.frames))
    if not is_named or (own.length == sequence.length and not sequence.sparse_numbers):
        frames = frames - own.first_frame + sequence.first_frame
    keep = np.ones(len(frames), bool)
    if numbers := sequence.sparse_numbers:
        keep, frames = np.isin(frames, numbers), np.searchsorted(numbers, frames)
        if reading.drops_nothing and not keep.all():
            raise InvalidInput(f"{lines.file}: converting would lose frames that have no labels.")
    fields = np.column_stack([frames, lines.fields[:, 1:]])[keep]
    counts = list(compress(lines.counts, keep.tolist()))
    return Lines(lines.file, lines.line_numbers[keep], fields, counts, lines.problems)


def _claim(files: list[File]) -> int:
    texts = sequence_files(files)
    first = next((file for file in texts if LINE.search(file.read(), 0, 1000)), None)
    return SURE if first and not holds_boxes(first) else bool(texts)


def _sample(manifest: Manifest) -> bytes:
    """One pixel in the first frame of each sequence."""
    category, files = next(iter(manifest.categories)), {}
    for one in manifest.sequences:
        size = one.size or (1, 1)
        line = f"{one.first_frame} 1 {category} {size[0]} {size[1]} {one_pixel(size)}\n"
        files[f"{one.id}.txt"] = line.encode() if one.size and one.length != 0 else b""
    return zipped(files.items())


def _instructions(manifest: Manifest) -> Instructions:
    return Instructions(
        f"A zip with one text file per sequence, such as `{manifest.sequences[0].id}.txt`. Each "
        "line is one mask in COCO run-length encoding:",
        "frame id class height width rle",
    )


MOTS = Format(
    "mots", "MOTS text", _claim, read_truth, read_submission, _sample, _instructions,
    ".zip", (".txt", ".seqmap", ".ini"), r"\.(txt|ini|json)$|seqmap", named_suffix=".txt",
    write=writing.write,
)  # fmt: skip
