from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.accounts.models import User
from sischallenge.accounts.tokens import reset_path
from sischallenge.database import ensure_migrated


class Command(BaseCommand):
    help = "Print a link with which a user sets a new password. It works once, for three days."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *_: Any, username: str, **options: Any) -> None:
        ensure_migrated()
        user = User.objects.filter(username__iexact=username, is_active=True).first()
        if user is None:
            raise CommandError(f"There is no active user {username}.")
        self.stdout.write(settings.BASE_URL + reset_path(user))
