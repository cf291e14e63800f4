"""Readers: one per format. A submission has the format of its ground truth."""

import re

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.files import File, Source, open_files
from evaluator.formats import json_tracks, mots
from evaluator.formats.rows import Contents
from evaluator.manifest import Manifest

MOTS_LINE = re.compile(rb"^(?:[0-9]+[ \t,;]+){5}\S", re.MULTILINE)


def read_truth(source: Source) -> Contents:
    with open_files(source, limits.GROUND_TRUTH_BYTES) as files:
        return mots.read_truth(files) if _is_mots(files) else json_tracks.read_truth(files)


def read_submission(source: Source, manifest: Manifest, spare_frames: int = 0) -> Contents:
    """A JSON track may lack the last `spare_frames` entries."""
    with open_files(source, limits.SUBMISSION_BYTES) as files:
        if manifest.format == "mots":
            return mots.read_submission(files, manifest)
        if not any(file.suffix == ".json" for file in files) and _has_mots_lines(files):
            raise InvalidInput(
                "The submission is MOTS text, but this ground truth is JSON. "
                + json_tracks.SUBMISSION_FORM
            )
        return json_tracks.read_submission(files, manifest, spare_frames)


def _is_mots(files: list[File]) -> bool:
    if any(file.suffix == ".json" for file in files):
        return _has_mots_lines(files)
    return bool(mots.sequence_files(files))


def _has_mots_lines(files: list[File]) -> bool:
    return any(MOTS_LINE.search(file.read(), 0, 1000) for file in mots.sequence_files(files))
