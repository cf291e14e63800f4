import tempfile
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.operations.backups import BackupError, backup


class Command(BaseCommand):
    help = "Write the database and all stored files to one zip. The site can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("target", type=Path, metavar="ZIP")
        parser.add_argument("--allow-missing", action="store_true", help="if a stored file is lost")

    def handle(self, *_: Any, target: Path, **options: Any) -> None:
        try:
            # Only a finished backup replaces an earlier one, and only its owner can read it.
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                draft = Path(folder, "backup")
                draft.touch(0o600)
                with draft.open("wb") as file:
                    backup(file, options["allow_missing"])
                draft.replace(target)
        except (BackupError, OSError) as error:
            raise CommandError(error) from None
        self.stdout.write(f"Wrote {target}.")
