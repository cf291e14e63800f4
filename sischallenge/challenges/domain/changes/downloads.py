"""No download may hold hidden labels, whichever of the two came first."""

import io
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

import numpy as np

import evaluator
from evaluator import limits
from evaluator.formats.digests import member_digests
from evaluator.formats.files import DAMAGE
from evaluator.formats.png.sequences import shapes_in
from evaluator.geometry.likeness import Sketches, same_sequences
from evaluator.support.arrays import Array
from sischallenge.challenges.domain.changes.outlook import Outlook
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Download, GroundTruth

# Ground truth may come with these. PNG masks are compared by their pixels.
NOT_SECRET = re.compile(r"seqmap|seqinfo|(^|/)det/|readme|licen[cs]e|\.(png|jpe?g)$", re.IGNORECASE)
MAY_HOLD_LABELS = re.compile(r"\.(json|txt|png|zip|gz|tgz|tar)$", re.IGNORECASE)
DEEPEST = 2  # archives inside archives

Part = tuple[PurePosixPath, IO[bytes]]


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
        folders: dict[PurePosixPath, list[Array]] = defaultdict(list)
        with download.file.open("rb") as file:
            for path, part in _parts(PurePosixPath(name), file, DEEPEST):
                if path.suffix.lower() == ".png":
                    folders[path.parent].append(shapes_in(part.read()))
                    continue
                digests |= {digest for _, digest in member_digests(part, name)}
                with suppress(evaluator.InvalidInput):
                    offered.append(evaluator.load_ground_truth(part).sketches())
        for truth in truths:
            if (
                digests & _digests(truth)
                or any(_has_sequence_of(truth, one) for one in offered)
                or _has_masks_of(truth, list(map(np.concatenate, folders.values())))
            ):
                yield download, truth
                break


def _digests(truth: GroundTruth) -> set[str]:
    with truth.file.open("rb") as file:
        members = member_digests(file, "labels")
    return {digest for path, digest in members if not NOT_SECRET.search(str(path))}


def _has_masks_of(truth: GroundTruth, folders: list[Array]) -> bool:
    """Whether at least half of a folder's masks are hidden ones, apart from any first masks."""
    if not any(map(len, folders)):
        return False
    hidden, given = ground_truth.shapes(truth)
    others = (np.setdiff1d(one, given) for one in folders)
    return any(2 * np.isin(one, hidden).sum() >= len(one) > 0 for one in others)


def _has_sequence_of(truth: GroundTruth, offered: Sketches) -> bool:
    scored = {name: ground_truth.sketches(truth)[name] for name in truth.sequence_ids}
    return any(same_sequences(offered, scored).values())


def _parts(path: PurePosixPath, file: IO[bytes], depth: int) -> Iterator[Part]:
    """The file itself and, if it is a zip or a tar, those of its members that could be labels."""
    yield path, file
    with suppress(tarfile.TarError, RuntimeError, *DAMAGE):  # RuntimeError: it has a password
        for name, member in _members(file) if depth and path.suffix.lower() != ".png" else ():
            content = io.BytesIO(member.read(limits.GROUND_TRUTH_BYTES) if member else b"")
            yield from _parts(path / name.lstrip("/"), content, depth - 1)


def _members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes] | None]]:
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        yield from (
            (one, archive.open(one)) for one in filter(MAY_HOLD_LABELS.search, archive.namelist())
        )
    else:
        file.seek(0)
        with tarfile.open(fileobj=file) as tar:
            wanted = (one for one in tar if one.isfile() and MAY_HOLD_LABELS.search(one.name))
            yield from ((one.name, tar.extractfile(one)) for one in wanted)
