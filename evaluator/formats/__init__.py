"""Readers: one per format. A submission has the format of its ground truth."""

import re
from typing import Any

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats.contents import Contents, Reading
from evaluator.formats.events import format as event_labels
from evaluator.formats.files import File, Source, open_files
from evaluator.formats.json import format as json_tracks
from evaluator.formats.mots import format as mots
from evaluator.manifest import Manifest

MOTS_LINE = re.compile(rb"^(?:[0-9]+[ \t,;]+){5}\S", re.MULTILINE)


def read_truth(source: Source) -> Contents[Any]:
    """Each sequence gives `Rows` or, in the format `events`, `EventLabels`."""
    with open_files(source, limits.GROUND_TRUTH_BYTES) as files:
        if is_event_labels(files):
            return event_labels.read_truth(files)
        return mots.read_truth(files) if _is_mots(files) else json_tracks.read_truth(files)


def read_submission(
    source: Source, manifest: Manifest, spare_frames: int = 0,
    keeps_empty_masks: bool = False, min_score: float | None = None,
) -> Contents[Any]:  # fmt: skip
    """Each sequence gives `Rows` or, in the format `events`, an array of ids.

    A JSON track may lack the last `spare_frames` entries.
    """
    if min_score is not None and manifest.format != "json":
        raise InvalidInput("Only JSON tracks have a score, so a least score cannot apply here.")
    with open_files(source, limits.SUBMISSION_BYTES) as files:
        if manifest.format == "events":
            return event_labels.read_submission(files, manifest)
        if manifest.format == "mots":
            return mots.read_submission(files, manifest)
        if not any(file.suffix == ".json" for file in files) and _has_mots_lines(files):
            raise InvalidInput(
                "The submission is MOTS text, but this ground truth is JSON. "
                + json_tracks.SUBMISSION_FORM
            )
        reading = Reading(spare_frames, not keeps_empty_masks, True, min_score)
        return json_tracks.read_submission(files, manifest, reading)


def is_event_labels(files: list[File]) -> bool:
    """Whether there are HDF5 files, and no masks beside them."""
    found = {file.suffix for file in files}
    has_hdf5 = not found.isdisjoint(event_labels.TRUTH_SUFFIXES)
    return has_hdf5 and ".json" not in found and not _has_mots_lines(files)


def _is_mots(files: list[File]) -> bool:
    if any(file.suffix == ".json" for file in files):
        return _has_mots_lines(files)
    return bool(mots.sequence_files(files))


def _has_mots_lines(files: list[File]) -> bool:
    return any(MOTS_LINE.search(file.read(), 0, 1000) for file in mots.sequence_files(files))
