"""The pictures behind the viewer, which organizers may add to a phase."""

import tempfile
import zipfile
from typing import Any

from django.core.files import File

from evaluator import Manifest
from evaluator.diagnosis import pictures
from evaluator.formats.files import open_files
from sischallenge.challenges.models import Frames, GroundTruth, Phase


def shrink(upload: File[Any], manifest: Manifest) -> tuple[File[Any], list[str]]:
    """A zip of small JPEGs, and the sequences in it. Raises `evaluator.InvalidInput`."""
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    with open_files(upload, pictures.LIMIT) as files, zipfile.ZipFile(packed, "w") as archive:
        found = pictures.by_sequence(files, manifest)
        for sequence, own in found.items():
            for number, file in enumerate(own):
                archive.writestr(f"{sequence}/{number:06d}.jpg", pictures.as_small_jpeg(file))
    return File(packed, "frames.zip"), list(found)


def replace(phase: Phase, file: File[Any], sequences: list[str]) -> None:
    Frames.objects.filter(phase=phase).delete()
    with file:
        Frames.objects.create(phase=phase, file=file, sequences=sequences)


def pictured(phase: Phase) -> list[str]:
    return Frames.objects.filter(phase=phase).values_list("sequences", flat=True).first() or []


def packed(truth: GroundTruth, sequence: str) -> bytes:
    """A sequence's pictures for the viewer. Raises `InvalidInput` if the labels do not fit."""
    manifest = truth.facts.only([sequence])
    with truth.phase.frames.file.open("rb") as file, open_files(file, pictures.LIMIT) as files:
        return pictures.pack_pictures(*pictures.by_sequence(files, manifest).values())
