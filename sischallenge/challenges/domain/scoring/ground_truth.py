"""A phase's labels: validating, replacing and loading them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

import evaluator
from evaluator.geometry.likeness import Sketches, same_sequences
from evaluator.protocols import PROTOCOLS
from evaluator.support.arrays import Array
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.models import FirstMasks, GroundTruth, Phase

CACHED_GROUND_TRUTHS = 4


@dataclass(frozen=True)
class Candidate:
    """Labels that are valid under their protocol, and not stored yet."""

    file: File[Any]
    sha256: str
    manifest: evaluator.Manifest
    summary: list[dict[str, Any]]
    covers_file: bool
    warnings: list[str]
    sketches: Sketches
    first_masks: bytes | None


def inspect(file: File[Any], protocol: str, sequences: list[str]) -> Candidate:
    """Validates labels, by default all of them under their format's protocol."""
    labels = evaluator.load_ground_truth(file)
    manifest = labels.manifest_for(protocol, sequences or None)
    labels.labels(manifest.protocol)
    scored = {sequence.id for sequence in manifest.sequences}
    summary = [row for row in labels.summary() if row["sequence"] in scored]
    covers_file = len(scored) == len(labels.manifest.sequences)
    firsts = (
        labels.first_masks(manifest) if PROTOCOLS[manifest.protocol].gives_first_masks else None
    )
    facts = manifest, summary, covers_file, labels.warnings, labels.sketches(), firsts
    return Candidate(file, sha256(file), *facts)


def sha256(file: File[Any]) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def newest(phase: Phase) -> GroundTruth | None:
    return phase.next_ground_truth or phase.ground_truth


@transaction.atomic
def replace(phase: Phase, candidate: Candidate, private_before: Iterable[str] = ()) -> None:
    """Other labels, or another protocol, mean that every submission is scored again.

    Meanwhile the old labels are in use, and what was `private_before` in them stays so.
    """
    phase = locked(phase)
    old = newest(phase)
    if old and (old.sha256, old.manifest) == (candidate.sha256, candidate.manifest.to_dict()):
        return
    if in_use := phase.ground_truth:
        in_use.private_until_replaced = sorted({*in_use.private_until_replaced, *private_before})
        in_use.save()
    truth = _row(phase, candidate)
    truth.file.save(PurePath(candidate.file.name or "file").name, candidate.file)
    _put_in_line(phase, truth, candidate)


def rescore(phase: Phase) -> bool:
    """Scores everything again on the same file, read by today's rules.

    Returns False if someone else has just begun a re-scoring.
    """
    old = newest(phase)
    if old is None:
        return False
    with old.file.open("rb") as file:
        candidate = inspect(file, old.protocol, old.sequence_ids)
    truth = _row(phase, candidate)
    truth.file = old.file.name
    with transaction.atomic():
        phase = locked(phase)
        if newest(phase) != old:
            return False
        truth.save()
        _put_in_line(phase, truth, candidate)
    return True


def _put_in_line(phase: Phase, truth: GroundTruth, candidate: Candidate) -> None:
    if candidate.first_masks:
        file = ContentFile(candidate.first_masks, "first-masks.zip")
        FirstMasks.objects.create(ground_truth=truth, file=file)
    results.start_rescoring(phase, truth)


def _row(phase: Phase, candidate: Candidate) -> GroundTruth:
    return GroundTruth(
        phase=phase,
        sha256=candidate.sha256,
        protocol=candidate.manifest.protocol,
        revision=PROTOCOLS[candidate.manifest.protocol].revision,
        manifest=candidate.manifest.to_dict(),
        summary=_with_twins(candidate, phase),
        covers_file=candidate.covers_file,
    )


def _with_twins(candidate: Candidate, phase: Phase) -> list[dict[str, Any]]:
    """The summary, with the fingerprints of the same sequences in the challenge's other labels."""
    twins: dict[str, set[str]] = defaultdict(set)
    for other in GroundTruth.objects.filter(phase__challenge=phase.challenge_id):
        fingerprints = {row["sequence"]: row["fingerprint"] for row in other.summary}
        with suppress(FileNotFoundError):  # a lost file must not block its own replacement
            for name, same in same_sequences(candidate.sketches, sketches(other)).items():
                twins[name] |= {fingerprints[one] for one in same if one in fingerprints}
    return [
        row | {"twins": sorted(twins[row["sequence"]] - {row["fingerprint"]})}
        for row in candidate.summary
    ]


@dataclass(frozen=True)
class _Content:
    sha256: str
    name: str  # a lone MOTS file's name is its sequence
    protocol: str
    path: str = field(compare=False)


def parsed(truth: GroundTruth) -> evaluator.GroundTruth:
    return _cached(_content(truth))


def sketches(truth: GroundTruth) -> Sketches:
    return _sketches(_content(truth))


def shapes(truth: GroundTruth) -> tuple[Array, Array]:
    return _parse(_content(truth)).shapes(truth.sequence_ids, truth.protocol)


def _content(truth: GroundTruth) -> _Content:
    path = str(truth.file)
    return _Content(truth.sha256, PurePath(path).name, truth.protocol, path)


@lru_cache(maxsize=CACHED_GROUND_TRUTHS)
def _cached(content: _Content) -> evaluator.GroundTruth:
    return _parse(content)


@lru_cache(maxsize=16)
def _sketches(content: _Content) -> Sketches:
    return _parse(content).sketches(content.protocol)


def _parse(content: _Content) -> evaluator.GroundTruth:
    try:
        with default_storage.open(content.path) as file:
            labels = evaluator.load_ground_truth(file)
        labels.labels(content.protocol)
    except evaluator.InvalidInput as error:  # must never reach a participant as a rejection
        raise RuntimeError(f"The stored ground truth {content.path} is damaged") from error
    return labels
