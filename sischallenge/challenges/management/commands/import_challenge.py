import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.challenges.domain.changes.applying import NeedsConfirmation
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.bundle_files import InvalidBundle
from sischallenge.challenges.setup.bundle_import import import_bundle
from sischallenge.database import ensure_migrated, one_at_a_time
from sischallenge.serving.outages import DATABASE_OUTAGE


class Command(BaseCommand):
    help = "Create or update a challenge from a folder or zip that holds challenge.yaml."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", type=Path, metavar="FOLDER_OR_ZIP")
        parser.add_argument("--yes", action="store_true", help="accept grave consequences unasked")
        parser.add_argument("--as", dest="copy_as", metavar="SLUG", help="make a copy, as a draft")

    def handle(self, *_: Any, bundle: Path, **options: Any) -> None:
        try:
            ensure_migrated()
            challenge = self._import(bundle, options["copy_as"] or "", options["yes"])
        except InvalidBundle as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        except (OSError, *DATABASE_OUTAGE) as error:
            raise CommandError(
                f"Nothing was imported: storage or database failed. {error}"
            ) from None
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
        if challenge.draft:
            self.stdout.write("It is a draft. To publish it, clear “Draft” in its settings.")

    def _import(self, bundle: Path, copy_as: str, yes: bool) -> Challenge:
        confirmed = ""
        while True:
            try:
                with one_at_a_time("import"):
                    return import_bundle(bundle, None, confirmed, copy_as)
            except NeedsConfirmation as question:
                self.stdout.write(
                    "\n- ".join(["If this bundle is imported:", *question.sentences()])
                )
                confirmed = question.key
            if not (yes or _agrees()):
                raise CommandError("Nothing was imported. To accept this unasked, add --yes.")


def _agrees() -> bool:
    with suppress(EOFError):
        return sys.stdin.isatty() and input("Import it? [y/N] ").strip().lower() in ("y", "yes")
    return False
