from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.challenges.domain import audit
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.bundle_export import export_bundle
from sischallenge.database import ensure_migrated


class Command(BaseCommand):
    help = "Write a challenge as a bundle. The bundle holds its ground truth, so keep it private."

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
            with target.open("wb") as file:
                export_bundle(challenge, file)
        except OSError as error:
            raise CommandError(error) from None
        audit.log(challenge, audit.COMMAND_LINE, "Exported a bundle")
