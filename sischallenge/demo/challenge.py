"""Sets the demo up through the same import and queue as any other challenge."""

import shutil
import tempfile
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile
from django.db import transaction

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.submit import submit_for
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.bundle_import import import_bundle
from sischallenge.demo import simulation
from sischallenge.demo.simulation import Tracker

SAMPLE = settings.DATA_DIR / "demo-submission.json"
ENTRIES = [
    ("Simulated team A", "Steady, first try", Tracker(2.0, 0.05, 0.01, 0.02)),
    ("Simulated team A", "Steady, tuned", Tracker(0.9, 0.02, 0.002, 0.01)),
    ("Simulated team B", "Sharp masks, weak identities", Tracker(0.4, 0.02, 0.025, 0.01)),
    ("Simulated team C", "Rough masks, firm identities", Tracker(2.4, 0.03, 0.0, 0.02)),
    ("Simulated team D", "Timid detector", Tracker(1.2, 0.35, 0.005, 0.0)),
    ("Simulated team E", "Chases shadows", Tracker(2.0, 0.08, 0.03, 0.35)),
]


@transaction.atomic
def create() -> User:
    """Returns the organizer. A demo that exists already is left as it is."""
    rights = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    organizer, _ = User.objects.get_or_create(username=settings.DEMO_ORGANIZER, defaults=rights)
    SAMPLE.write_bytes(simulation.results(Tracker(1.3, 0.04, 0.004, 0.03), seed=100))
    if Challenge.objects.filter(slug="demo").exists():
        return organizer

    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("challenge.yaml"), folder)
        Path(folder, "annotations.json").write_bytes(simulation.ground_truth())
        challenge = import_bundle(Path(folder))
    challenge.organizers.add(organizer)
    for seed, (name, method, tracker) in enumerate(ENTRIES, 1):
        team, _ = challenge.teams.get_or_create(name=name)
        file = ContentFile(simulation.results(tracker, seed), "simulated.json")
        submit_for(team, challenge.phases.get(), organizer, file, method=method)
    return organizer
