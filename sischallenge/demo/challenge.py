"""Sets the demo up through the same import and queue as any other challenge."""

import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.text import slugify

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access.memberships import team_of
from sischallenge.challenges.domain.submissions.accepting import submit_for, submit_reference
from sischallenge.challenges.domain.teams import teams
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.bundle_import import import_bundle
from sischallenge.demo.entries import ENTRIES

SAMPLE = settings.DATA_DIR / "demo-submission.json"


def is_real_site() -> bool:
    """Whether there is anything that did not begin as a demo, or a superuser of another name."""
    others = User.objects.exclude(username=settings.DEMO_ORGANIZER)
    if User.objects.filter(username=settings.DEMO_ORGANIZER).exists():
        return others.filter(is_superuser=True).exists()
    return others.exists() or Challenge.objects.exists()


def create() -> User:
    """Sets the demo up, unless it exists already, and returns its organizer."""
    rights = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    organizer, _ = User.objects.get_or_create(username=settings.DEMO_ORGANIZER, defaults=rights)
    if not Challenge.objects.filter(slug="demo").exists():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-m", "sischallenge.demo.files", folder], check=True)
            _set_up(Path(folder), organizer)
    return organizer


@transaction.atomic
def _set_up(folder: Path, organizer: User) -> None:
    challenge = import_bundle(folder)
    challenge.organizers.add(organizer)
    phases = dict(zip(("val", "test"), challenge.phases.all(), strict=True))

    def upload(name: str) -> ContentFile[bytes]:
        return ContentFile((folder / name).read_bytes(), name)

    for number, entry in enumerate(ENTRIES, 1):
        member, _ = User.objects.get_or_create(username=slugify(entry.team), is_active=False)
        team = team_of(member, challenge) or teams.create(member, challenge, entry.team)
        details = {"method": entry.method, "division": challenge.divisions.get(slug=entry.division)}
        for split, phase in phases.items():
            made = submit_for(team, phase, organizer, upload(f"{split}-{number}.json"), **details)
            made.arrived_at -= timedelta(days=entry.days_ago)
            made.save(update_fields=["arrived_at"])
    method = "A real run of the starter kit's preset"
    submit_reference("classic", phases["test"], organizer, upload("classic.json"), method=method)
    shutil.copy(folder / SAMPLE.name, SAMPLE)
