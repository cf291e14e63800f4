"""The starter kit: this installed version's tools, and a challenge's public facts, as a zip."""

import json
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from django.conf import settings
from django.template.loader import render_to_string

import evaluator
from evaluator.formats import read_manifest
from evaluator.protocols import PROTOCOLS
from evaluator.support.extras import MODULES, quoted, requirements
from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.models import Challenge, GroundTruth
from sischallenge.challenges.models.files import add_to_zip

PACKAGES = ("baseline", "evaluator", "recordings", "sischallenge.client")
SOURCE_SUFFIXES = (".css", ".html", ".js", ".py", ".yaml")
EXTRAS = (*MODULES, "crosscheck")
HDF5 = ("h5py", "hdf5plugin")
ONLY_THE_SITE_NEEDS = (
    "celery", "django", "gunicorn", "markdown-it", "prometheus", "psycopg", "python-json-logger",
    "werkzeug", "whitenoise",
)  # fmt: skip


def write(challenge: Challenge, target: IO[bytes]) -> None:
    """The same for every reader, organizers too."""
    phases, labels, samples = list(challenge.phases.select_related("ground_truth")), [], {}
    firsts = []
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _source():
            _add(archive, name, content)
        truths = [phase.ground_truth for phase in phases if phase.ground_truth]
        _add(archive, "pyproject.toml", _project(any(one.format.needs_hdf5 for one in truths)))
        for phase in phases:
            if (truth := phase.ground_truth) and (manifest := visibility.manifest(phase)):
                _add(archive, f"manifests/{phase.slug}.json", json.dumps(manifest, indent=2))
                samples[phase] = f"samples/{phase.slug}{truth.format.suffix}"
                _add(archive, samples[phase], truth.format.sample(read_manifest(manifest)))
            if masks := visibility.first_masks(phase):
                firsts.append((phase, add_to_zip(archive, f"prompts/{phase.slug}", masks.file)))
            if public := visibility.public_labels(phase):
                labels.append((public, add_to_zip(archive, f"labels/{phase.slug}", public.file)))
        current = schedule.current(list(samples))
        truth = current.ground_truth if current else None
        context = {
            "challenge": challenge,
            "site": settings.BASE_URL,
            "phases": phases,
            "phase": current,
            "sample": current and samples[current],
            "labels": labels,
            "first_masks": firsts,
            "prompts": dict(firsts).get(current) if current else None,
            "example": truth and _example(truth),
            "baselines": baselines_can_enter(truth),
            "sequences": truth and quoted(",".join(truth.sequence_ids)),
        }
        _add(archive, "README.md", render_to_string("kit/README.md", context))


def _example(truth: GroundTruth) -> dict[str, str]:
    """What the README's lines of Python need for these labels."""
    category, has_ids = (
        next(iter(truth.facts.categories)),
        PROTOCOLS[truth.protocol].gives_first_masks,
    )
    return {
        "file": f"results{truth.format.suffix}",
        "category": category if category.isdecimal() else json.dumps(category),
        "track": "int(min(sequence.objects))" if has_ids else "1",
    }


def baselines_can_enter(truth: GroundTruth | None) -> bool:
    """They find masks of one class: the only one, or that with the id 1."""
    if truth is None or truth.format.geometry == "events":
        return False
    return len(truth.facts.categories) == 1 or "1" in truth.facts.categories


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
                name = Path(*package.split("."), path.relative_to(folder)).as_posix()
                yield name, path.read_bytes()
    yield "sischallenge/__init__.py", b""
    yield "LICENSE", (distribution("sis-challenge").read_text("licenses/LICENSE") or "").encode()


def _project(with_hdf5: bool) -> str:
    """The kit's pyproject.toml. Its plain install has no package that an extra has."""
    lists = {extra: requirements(extra) for extra in EXTRAS}
    optional = {one for packages in lists.values() for one in packages}
    needs = [one for one in requirements() if not one.startswith(ONLY_THE_SITE_NEEDS)]
    needs = [one for one in needs if one not in optional or (with_hdf5 and one.startswith(HDF5))]
    context = {
        "version": evaluator.__version__,
        "dependencies": json.dumps(needs),
        "extras": {extra: json.dumps(packages) for extra, packages in lists.items()},
    }
    return render_to_string("kit/pyproject.txt", context)
