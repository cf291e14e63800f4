import io

import pytest
from django.core.cache import cache
from django.core.management import call_command

from sischallenge.challenges.models import Challenge
from tests.sischallenge.people import Person
from tests.sites import write_bundle


@pytest.fixture(autouse=True)
def already_migrated(monkeypatch):
    """Commands run `migrate` first, which takes longer than an import even with nothing to do."""
    monkeypatch.setattr("sischallenge.database.call_command", lambda *_, **__: None)


@pytest.fixture
def import_bundle(db, tmp_path):
    def run(**options):
        folder = write_bundle(tmp_path / "bundle", **options)
        call_command("import_challenge", folder, "--yes", stdout=io.StringIO())
        return Challenge.objects.get(slug=options.get("slug", "mice"))

    return run


@pytest.fixture
def challenge(import_bundle):
    return import_bundle()


@pytest.fixture
def person(db):
    cache.clear()
    return Person


@pytest.fixture
def alice(person):
    return person("alice")


@pytest.fixture
def bob(person):
    return person("bob")


@pytest.fixture
def organizer(person, challenge):
    organizer = person("olga")
    challenge.organizers.add(organizer.user)
    return organizer
