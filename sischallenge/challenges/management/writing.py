"""What the commands that write a challenge to a zip share."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge
from sischallenge.database import ensure_migrated


class ZipCommand(BaseCommand):
    write: Callable[[Challenge, IO[bytes]], None]
    action: str  # for the audit log

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("target", type=Path, metavar="ZIP")

    def handle(self, *_: Any, slug: str, target: Path, **options: Any) -> None:
        ensure_migrated()
        challenge = Challenge.objects.filter(slug=slug).first()
        if challenge is None:
            known = ", ".join(Challenge.objects.values_list("slug", flat=True)) or "none"
            raise CommandError(f"There is no challenge {slug}. There are: {known}.")
        try:
            with tempfile.TemporaryFile() as whole:  # so that a failure spares an earlier file
                self.write(challenge, whole)
                whole.seek(0)
                with target.open("wb") as file:
                    shutil.copyfileobj(whole, file)
        except (OSError, Refusal) as error:
            raise CommandError(error) from None
        audit.log(challenge, audit.COMMAND_LINE, self.action)
