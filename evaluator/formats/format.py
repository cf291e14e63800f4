"""What a format must know."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaluator.formats.contents import Contents, Reading
from evaluator.formats.files import File
from evaluator.manifest import Manifest

SURE = 4  # a claim that rests on the content, and not only on a name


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
    named_suffix: str = ""  # of files whose name says which sequence they are
    has_scores: bool = False
    needs_hdf5: bool = False
