from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.challenges.domain import ground_truth
from sischallenge.challenges.setup.bundle_files import InvalidBundle
from sischallenge.challenges.setup.bundle_import import import_bundle
from sischallenge.database import ensure_migrated


class Command(BaseCommand):
    help = "Create or update a challenge from a folder or zip that holds challenge.yaml."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", type=Path, metavar="FOLDER_OR_ZIP")

    def handle(self, *_: Any, bundle: Path, **options: Any) -> None:
        ensure_migrated()
        try:
            challenge = import_bundle(bundle)
        except InvalidBundle as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        self.stdout.write(
            f"Imported {challenge}: {settings.BASE_URL}{challenge.get_absolute_url()}"
        )
        for phase in challenge.phases.all():
            if truth := ground_truth.newest(phase):
                note = ", scoring every submission again" if phase.next_ground_truth else ""
                sequences = ", ".join(truth.sequence_ids)
                self.stdout.write(
                    f"  {phase.slug}: {truth.protocol} on sequences {sequences}{note}"
                )
