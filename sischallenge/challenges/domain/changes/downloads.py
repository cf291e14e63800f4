"""No download may hold hidden labels, whichever of the two came first."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import evaluator
from evaluator import limits
from evaluator.formats.digests import member_digests
from evaluator.formats.files import DAMAGE
from evaluator.geometry.likeness import Sketches, same_sequences
from sischallenge.challenges.domain.changes.outlook import Outlook
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Download, GroundTruth

MAY_HOLD_LABELS = re.compile(r"\.(json|txt|zip|gz|tgz|tar)$", re.IGNORECASE)
DEEPEST = 2  # archives inside archives


def refuse_leaks(before: Outlook | None, after: Outlook) -> None:
    for download, truth in leaks(before, after):
        raise Refusal(
            f"The download “{download}” holds a phase's ground truth, that of "
            f"“{truth.phase.title}”. Take it out of the downloads, or mark the phase's labels as "
            "public."
        )


def leaks(before: Outlook | None, after: Outlook) -> Iterator[tuple[Download, GroundTruth]]:
    """Reads only the pairs of download and labels that are new."""
    for name, download in after.downloads.items():
        known = before.hidden_labels if before and name in before.downloads else {}
        if not (truths := [one for key, one in after.hidden_labels.items() if key not in known]):
            continue
        digests: set[str] = set()
        offered: list[Sketches] = []
        with download.file.open("rb") as file:
            for part in _parts(file, DEEPEST):
                digests |= {digest for _, digest in member_digests(part, name)}
                with suppress(evaluator.InvalidInput):
                    offered.append(evaluator.load_ground_truth(part).sketches())
        for truth in truths:
            if digests & _digests(truth) or any(_has_sequence_of(truth, one) for one in offered):
                yield download, truth
                break


def _digests(truth: GroundTruth) -> set[str]:
    with truth.file.open("rb") as file:
        members = member_digests(file, str(truth.file))
    tells = ground_truth.telling_files(truth)
    return {digest for path, digest in members if tells(path)}


def _has_sequence_of(truth: GroundTruth, offered: Sketches) -> bool:
    scored = {name: ground_truth.sketches(truth)[name] for name in truth.sequence_ids}
    return any(same_sequences(offered, scored).values())


def _parts(file: IO[bytes], depth: int) -> Iterator[IO[bytes]]:
    """The file itself and, if it is a zip or a tar, those of its members that could be labels."""
    yield file
    with suppress(tarfile.TarError, RuntimeError, *DAMAGE):  # RuntimeError: it has a password
        for member in _members(file) if depth else ():
            yield from _parts(io.BytesIO(member.read(limits.GROUND_TRUTH_BYTES)), depth - 1)


def _members(file: IO[bytes]) -> Iterator[IO[bytes]]:
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        yield from map(archive.open, filter(MAY_HOLD_LABELS.search, archive.namelist()))
    else:
        file.seek(0)
        with tarfile.open(fileobj=file) as tar:
            wanted = (one for one in tar if one.isfile() and MAY_HOLD_LABELS.search(one.name))
            yield from filter(None, map(tar.extractfile, wanted))
