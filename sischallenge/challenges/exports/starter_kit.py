"""The starter kit: this installed version's tools, and a challenge's public facts, as a zip."""

import io
import json
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
from django.conf import settings
from django.template.loader import render_to_string

import evaluator
from baseline.extras import requirements
from evaluator.geometry.rle import compress_counts
from evaluator.manifest import Manifest, Sequence
from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.models.files import add_to_zip

PACKAGES = ("baseline", "evaluator", "recordings", "sischallenge.client")
SOURCE_SUFFIXES = (".css", ".html", ".js", ".py", ".yaml")
EXTRAS = ("crosscheck", "models", "yolo")
ONLY_THE_SITE_NEEDS = (
    "celery", "django", "gunicorn", "markdown-it", "prometheus", "psycopg", "python-json-logger",
    "werkzeug", "whitenoise",
)  # fmt: skip


def write(challenge: Challenge, target: IO[bytes]) -> None:
    """The same for every reader, organizers too."""
    phases, labels, samples = list(challenge.phases.select_related("ground_truth")), [], {}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _source():
            _add(archive, name, content)
        for phase in phases:
            if truth := phase.ground_truth:
                _add(archive, f"manifests/{phase.slug}.json", json.dumps(truth.manifest, indent=2))
                suffix, sample = _sample(msgspec.convert(truth.manifest, Manifest))
                samples[phase] = f"samples/{phase.slug}{suffix}"
                _add(archive, samples[phase], sample)
            if public := visibility.public_labels(phase):
                labels.append((public, add_to_zip(archive, f"labels/{phase.slug}", public.file)))
        current = schedule.current(list(samples))
        context = {
            "challenge": challenge,
            "site": settings.BASE_URL,
            "phases": phases,
            "phase": current,
            "sample": current and samples[current],
            "labels": labels,
        }
        _add(archive, "README.md", render_to_string("kit/README.md", context))


def _add(archive: zipfile.ZipFile, name: str, content: str | bytes) -> None:
    """With no date, so that the kit has the same bytes each time and its download can resume."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o644 << 16
    archive.writestr(entry, content, archive.compression, archive.compresslevel)


def _source() -> Iterator[tuple[str, bytes]]:
    for package in PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in sorted(folder.rglob("*")):
            if path.suffix in SOURCE_SUFFIXES:
                yield (
                    "/".join([*package.split("."), *path.relative_to(folder).parts]),
                    path.read_bytes(),
                )
    yield "sischallenge/__init__.py", b""
    yield "LICENSE", (distribution("sis-challenge").read_text("licenses/LICENSE") or "").encode()
    lists = {extra: requirements(extra) for extra in EXTRAS}
    needs = [one for one in requirements() if not one.startswith(ONLY_THE_SITE_NEEDS)]
    context = {
        "version": evaluator.__version__,
        "dependencies": json.dumps(needs),
        "extras": {extra: json.dumps(packages) for extra, packages in lists.items()},
    }
    yield "pyproject.toml", render_to_string("kit/pyproject.txt", context).encode()


def _sample(manifest: Manifest) -> tuple[str, bytes]:
    """A valid submission: one pixel in the first frame of each sequence, or its first event."""
    if manifest.format == "events":
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for one in manifest.sequences:
                with archive.open(f"{one.id}.npy", "w") as array:
                    np.save(array, np.eye(1, one.events or 0, dtype=np.uint8)[0])
        return ".npz", packed.getvalue()
    category = next(iter(manifest.categories))
    if manifest.format == "mots":
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for one in manifest.sequences:
                height, width = one.size or (1, 1)
                line = f"{one.first_frame} 1 {category} {height} {width} {_one_pixel(one)}\n"
                _add(archive, f"{one.id}.txt", line if one.size and one.length != 0 else "")
        return ".zip", packed.getvalue()
    tracks = [
        {
            "video_id": one.id,
            "category_id": int(category) if category.isdecimal() else category,
            "instance_id": 1,
            "score": 1.0,
            "segmentations": [{"size": one.size, "counts": _one_pixel(one)}]
            + [None] * (one.length - 1),
        }
        for one in manifest.sequences
        if one.length
    ]
    return ".json", json.dumps(tracks).encode()


def _one_pixel(sequence: Sequence) -> str:
    height, width = sequence.size or (1, 1)
    return compress_counts([0, 1, height * width - 1], (height, width))
