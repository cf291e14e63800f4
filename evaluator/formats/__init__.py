"""File formats: a folder for each, and the archives and folders that they come in."""

from typing import Any

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats.contents import Contents, Reading
from evaluator.formats.events.format import EVENTS
from evaluator.formats.files import File, Source, open_files
from evaluator.formats.format import SURE, Format
from evaluator.formats.json.format import JSON
from evaluator.formats.mots.format import MOTS
from evaluator.manifest import Manifest

FORMATS = {one.name: one for one in (JSON, MOTS, EVENTS)}


def format_of(files: list[File]) -> Format:
    """The first, if none claims them."""
    return max(FORMATS.values(), key=lambda one: one.claim(files))


def read_truth(source: Source) -> Contents[Any]:
    """Opens ground truth. Each sequence gives `Rows` or, for events, `EventLabels`."""
    with open_files(source, limits.GROUND_TRUTH_BYTES) as files:
        return format_of(files).read_truth(files)


def read_submission(source: Source, manifest: Manifest, reading: Reading) -> Contents[Any]:
    """Opens a submission. Each sequence gives `Rows` or, for events, an array of ids."""
    own = FORMATS[manifest.format]
    if reading.min_score is not None and not own.has_scores:
        raise InvalidInput(f"A least score cannot apply to {own.title}, which has no scores.")
    with open_files(source, limits.SUBMISSION_BYTES) as files:
        try:
            return own.read_submission(files, manifest, reading)
        except InvalidInput:
            if own.claim(files) or (found := format_of(files)).claim(files) < SURE:
                raise
            raise InvalidInput(
                f"The submission is {found.title}, but this ground truth is {own.title}. "
                + own.instructions(manifest).text
            ) from None
