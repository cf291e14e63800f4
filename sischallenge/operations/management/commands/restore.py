from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from evaluator.formats.files import DAMAGE
from sischallenge.operations.backups import BackupError, restore


class Command(BaseCommand):
    help = "Fill an empty site from a backup. Stop its web and worker processes first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, metavar="ZIP")

    def handle(self, *_: Any, source: Path, **options: Any) -> None:
        try:
            with source.open("rb") as file:
                restore(file)
        except (BackupError, OSError, *DAMAGE) as error:
            raise CommandError(f"Cannot restore {source}: {error}") from None
        self.stdout.write(f"Restored {source}.")
