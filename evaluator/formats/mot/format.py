"""MOTChallenge's boxes: which file is which sequence."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from evaluator.errors import InvalidInput, listed
from evaluator.formats.contents import Contents, Reading, coverage_warnings, files_of_sequences
from evaluator.formats.files import File, by_sequence, described, zipped
from evaluator.formats.format import SURE, Format, Instructions
from evaluator.formats.mot.lines import predicted_rows, true_rows
from evaluator.formats.text import (
    NO_FILE,
    holds_boxes,
    sequence_files,
    stated_sequences,
    with_content,
)
from evaluator.formats.writing import whole_ids
from evaluator.geometry.rows import Rows
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest, Sequence, id_key

LABELS, DETECTIONS = (re.compile(rf"(^|/){name}/{name}\.txt$", re.I) for name in ("gt", "det"))
NAMELESS = "gt"  # a sequence of which only gt.txt was given


def read_truth(files: list[File]) -> Contents[Rows]:
    found, stated = by_sequence(_labels(files)), stated_sequences(files)
    if not found:
        raise InvalidInput("There are detections in det/, but no labels at SEQUENCE/gt/gt.txt.")
    sequences, readers = [], {}
    for name in sorted(found):
        own_folder = name == NAMELESS and stated.get("")
        known = own_folder or stated.get(id_key(name)) or Sequence(name, None, None)
        given = known.id if own_folder and known.id else name
        sequences.append(Sequence(given, known.length, known.size, 1))
        readers[given] = partial(true_rows, found[name].loaded(), sequences[-1])
    protocol = "mot20" if all(one.id.upper().startswith("MOT20") for one in sequences) else "mot"
    manifest = Manifest("mot", protocol, tuple(sequences), {"1": "pedestrian"})
    return Contents(manifest, readers, sum(file.size for file in found.values()))


def read_submission(files: list[File], manifest: Manifest, reading: Reading) -> Contents[Rows]:
    texts = sequence_files(files)
    if not texts:
        are_detections = any(DETECTIONS.search(str(file.path)) for file in files)
        raise InvalidInput(
            "These labels are boxes, so a submission is a folder or zip with one SEQUENCE.txt for "
            f"each of {listed(one.id for one in manifest.sequences)}. Found "
            + ("detections in det/, and no tracks." if are_detections else f"{described(files)}.")
        )
    found, foreign = files_of_sequences(texts, manifest)
    if len(texts) == 1 and list(manifest.by_key()) == [NAMELESS]:
        found, foreign = {manifest.sequences[0].id: texts[0].loaded()}, []
    elif not found and "det" in map(id_key, foreign):
        raise InvalidInput("det.txt holds detections, and no tracks. Run a tracker on them.")
    readers = {
        one.id: partial(predicted_rows, found.get(one.id, NO_FILE), one, reading.min_score)
        for one in manifest.sequences
    }
    warnings = coverage_warnings(manifest, with_content(found), foreign)
    return Contents(manifest, readers, sum(file.size for file in found.values()), warnings)


def _labels(files: list[File]) -> list[File]:
    """Where there is a gt/gt.txt, other text is not labels: splits, halves or classes' names."""
    texts = sequence_files(files)
    return [file for file in texts if LABELS.search(str(file.path))] or texts


def _claim(files: list[File]) -> int:
    texts = _labels(files) or [file for file in files if DETECTIONS.search(str(file.path))]
    return SURE if any(map(holds_boxes, texts[:20])) else bool(texts)


def _write(
    manifest: Manifest, tracks: Mapping[str, Tracks], _: bool
) -> Iterator[tuple[str, bytes]]:
    """Only submissions."""
    for name, own in ((one.id, tracks[one.id]) for one in manifest.sequences):
        boxes = np.hstack([own.boxes[:, :2], own.boxes[:, 2:] - own.boxes[:, :2]])
        columns = (
            own.frames,
            whole_ids(own, range(10**9)),
            *boxes.T,
            np.nan_to_num(own.scores, nan=1),
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        yield (
            f"{name}.txt",
            "".join(f"{','.join(map(str, row))},-1,-1,-1\n" for row in rows).encode(),
        )


def _sample(manifest: Manifest) -> bytes:
    """One small box in the first frame of each sequence."""
    line = b"1,1,0,0,1,1,1,-1,-1,-1\n"
    return zipped((f"{one.id}.txt", line * (one.length != 0)) for one in manifest.sequences)


def _instructions(manifest: Manifest) -> Instructions:
    return Instructions(
        f"A zip with one text file per sequence, such as `{manifest.sequences[0].id}.txt`. Each "
        "line is one box, in pixels, and frames count from 1. Masks count as their boxes.",
        "frame, id, left, top, width, height, score, -1, -1, -1",
    )


MOT = Format(
    "mot", "boxes", _claim, read_truth, read_submission, _sample, _instructions,
    ".zip", (".txt",), r"^(?!det\.txt$).*\.(txt|ini)$", named_suffix=".txt", has_scores=True,
    geometry="boxes", write=_write,
)  # fmt: skip
