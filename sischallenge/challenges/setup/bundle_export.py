"""A challenge as a bundle: its setup and labels, without teams or submissions."""

import zipfile
from datetime import datetime
from typing import IO, Any

import yaml
from django.db.models import Model

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Challenge, Frames, Phase
from sischallenge.challenges.models.files import add_to_zip
from sischallenge.challenges.setup.bundle_files import MANIFEST
from sischallenge.challenges.setup.bundle_format import CHALLENGE, PHASE, PUBLISHED, QUESTION


def export_bundle(challenge: Challenge, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        manifest = _item(
            challenge,
            CHALLENGE,
            divisions=[_item(one, ["slug", "title"]) for one in challenge.divisions.all()],
            pages=[_item(one, ["slug", "title", "body"]) for one in challenge.pages.all()],
            downloads=[
                _item(
                    one,
                    ["title", "url", "file"],
                    file=None if one.url else add_to_zip(archive, f"downloads/{number}", one.file),
                )
                for number, one in enumerate(challenge.downloads.all(), 1)
            ],
            questions=[_item(one, QUESTION) for one in challenge.questions.all()],
            phases=[_phase(archive, phase) for phase in challenge.phases.all()],
        )
        archive.writestr(MANIFEST, yaml.safe_dump(manifest, sort_keys=False, allow_unicode=True))


def _phase(archive: zipfile.ZipFile, phase: Phase) -> dict[str, Any]:
    def stated(time: datetime | None) -> str | None:
        return schedule.in_zone(time, phase.utc_offset).isoformat() if time else None

    truth = ground_truth.newest(phase)
    frames = Frames.objects.filter(phase=phase).first()
    return _item(
        phase,
        PHASE,
        ground_truth=truth and add_to_zip(archive, f"labels/{phase.slug}", truth.file),
        frames=frames and add_to_zip(archive, f"frames/{phase.slug}", frames.file),
        opens=stated(phase.opens),
        closes=stated(phase.closes),
        reports_due=stated(phase.reports_due),
        reveal=stated(phase.reveal),
        # A copy starts unrevealed, so labels that hold private sequences start hidden.
        public_labels=phase.public_labels and not phase.private_sequences,
        published=[
            _item(one, PUBLISHED, division=one.division and one.division.slug)
            for one in phase.published.all()
        ],
    )


def _item(row: Model, keys: Any, **special: Any) -> dict[str, Any]:
    values = {key: special[key] if key in special else getattr(row, key) for key in keys}
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}
