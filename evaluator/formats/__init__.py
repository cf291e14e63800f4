"""File formats: a folder for each, and the archives and folders that they come in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from evaluator import limits
from evaluator.errors import InvalidInput, shown
from evaluator.formats.contents import Contents, Reading
from evaluator.formats.events.format import EVENTS
from evaluator.formats.files import File, Source, open_files
from evaluator.formats.format import LIKELY, SURE, Format
from evaluator.formats.json.format import JSON
from evaluator.formats.mot.format import MOT
from evaluator.formats.mots.format import MOTS
from evaluator.formats.png.format import PNG
from evaluator.manifest import Manifest

FORMATS = {one.name: one for one in (JSON, MOTS, EVENTS, PNG, MOT)}


def format_of(files: list[File]) -> Format:
    """The first, if none claims them."""
    return max(FORMATS.values(), key=lambda one: one.claim(files))


def read_manifest(given: Manifest | Mapping[str, object] | str | os.PathLike[str]) -> Manifest:
    """From itself, its parsed JSON, or the path of that."""
    try:
        if isinstance(given, str | os.PathLike):
            manifest = msgspec.json.decode(Path(given).read_bytes(), type=Manifest)
        else:
            manifest = msgspec.convert(given, Manifest)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"The manifest is malformed: {error}.") from None
    if manifest.format not in FORMATS:
        raise InvalidInput(
            f"This version knows no format {shown(manifest.format)}. Get a newer one."
        )
    return manifest


def read_truth(source: Source) -> Contents[Any]:
    """Opens ground truth. Each sequence gives `Rows` or, for events, `EventLabels`."""
    with open_files(source, limits.GROUND_TRUTH_BYTES) as files:
        return format_of(files).read_truth(files)


def submission_format(files: list[File], manifest: Manifest) -> Format:
    """That of the labels, unless the files are more like another."""
    own = FORMATS[manifest.format]
    if (claim := own.claim(files)) >= LIKELY:
        return own
    found = format_of(files)
    if (better := found.claim(files)) <= claim:
        return own
    if found.geometry == "masks" and own.geometry != "events":
        return found
    if better == SURE:
        raise InvalidInput(
            f"The submission is {found.title}, but this ground truth is {own.title}"
            + (", which needs masks. " if own.geometry == "masks" else ". ")
            + own.instructions(manifest).text
        )
    return own


def read_submission(source: Source, manifest: Manifest, reading: Reading) -> Contents[Any]:
    """Opens a submission. Each sequence gives `Rows` or, for events, an array of ids."""
    with open_files(source, limits.SUBMISSION_BYTES) as files:
        given = submission_format(files, manifest)
        if not given.has_scores and (reading.needs_scores or reading.min_score is not None):
            need = "This protocol" if reading.needs_scores else "A least score"
            raise InvalidInput(f"{need} cannot apply to {given.title}, which has no scores.")
        return given.read_submission(files, manifest, reading)
