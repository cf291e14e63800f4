"""What a format must know."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from evaluator.formats.contents import Contents, Reading
from evaluator.formats.files import File, sequence_name
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest

LIKELY, LIKELIER, SURE = 2, 3, 4  # claims. One of 1 rests on a name that many files have.

# From the tracks by sequence, and whether they are labels, to the names and contents of files.
Writer = Callable[[Manifest, Mapping[str, Tracks], bool], Iterable[tuple[str, bytes]]]


class Instructions(NamedTuple):
    """What to upload."""

    text: str  # with `code` in backticks
    example: str
    recipe: str = ""  # Markdown, for the starter kit


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    claim: Callable[[list[File]], int]  # the highest gets the files; 0 is none
    read_truth: Callable[[list[File]], Contents[Any]]
    read_submission: Callable[[list[File], Manifest, Reading], Contents[Any]]
    sample: Callable[[Manifest], bytes]  # a valid submission
    instructions: Callable[[Manifest], Instructions]
    suffix: str  # of a submission as one file
    submission_suffixes: tuple[str, ...]  # of the files that belong in its archive
    truth_files: str  # a regular expression for the names of those in the ground truth's
    named_suffix: str = ""  # of files whose name says what they hold
    named: Callable[[PurePosixPath], str] = sequence_name
    write: Writer | None = None
    geometry: Literal["masks", "boxes", "events"] = "masks"
    has_scores: bool = False
    needs_hdf5: bool = False
