"""No download may hold hidden labels, whichever of the two came first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import evaluator
from evaluator import limits
from evaluator.files import open_files
from evaluator.likeness import Sketches, same_sequences
from evaluator.packing import member_digests
from sischallenge.challenges.domain import ground_truth
from sischallenge.challenges.domain.changes.outlook import Outlook
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import GroundTruth

LENGTHS_FILE = re.compile(r"seqmap|seqinfo", re.IGNORECASE)  # part of MOTS ground truth, and public


def refuse_leaks(before: Outlook | None, after: Outlook) -> None:
    """Reads only the pairs of download and labels that are new."""
    for name, download in after.downloads.items():
        known = before.hidden_labels if before and name in before.downloads else {}
        if not (truths := [one for key, one in after.hidden_labels.items() if key not in known]):
            continue
        with download.file.open("rb") as file:
            digests = {digest for _, digest in member_digests(file, name)}
            offered = list(_labels_in(file))
        for truth in truths:
            if digests & _digests(truth) or any(_has_sequence_of(truth, one) for one in offered):
                raise Refusal(
                    f"The download “{download}” holds a phase's ground truth, that of "
                    f"“{truth.phase.title}”. Take it out of the downloads, or mark the phase's "
                    "labels as public."
                )


def _digests(truth: GroundTruth) -> set[str]:
    with truth.file.open("rb") as file:
        members = member_digests(file, str(truth.file))
    return {digest for path, digest in members if not LENGTHS_FILE.search(path.name)}


def _has_sequence_of(truth: GroundTruth, offered: Sketches) -> bool:
    scored = {name: ground_truth.sketches(truth)[name] for name in truth.sequence_ids}
    return any(same_sequences(offered, scored).values())


def _labels_in(file: IO[bytes]) -> Iterator[Sketches]:
    """Of each JSON file in it, or else of the whole, as far as they can be read as labels."""
    with suppress(evaluator.InvalidInput), open_files(file, limits.GROUND_TRUTH_BYTES) as files:
        documents = [one.read for one in files if one.suffix == ".json"]
        for source in (read() for read in documents) if documents else [file]:
            with suppress(evaluator.InvalidInput):
                yield evaluator.load_ground_truth(source).sketches()
