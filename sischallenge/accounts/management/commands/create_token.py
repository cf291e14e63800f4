from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from sischallenge.accounts.models import User
from sischallenge.accounts.tokens import create_token
from sischallenge.database import ensure_migrated


class Command(BaseCommand):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--create-user", action="store_true", help="if there is no such user")

    def handle(self, *_: Any, username: str, create_user: bool, **options: Any) -> None:
        ensure_migrated()
        user = User.objects.filter(username__iexact=username).first()
        if user is None:
            if not create_user:
                raise CommandError(f"There is no user {username}. Add --create-user to make one.")
            user = User(username=username)
            user.set_unusable_password()
            try:
                user.full_clean()
            except ValidationError as error:
                raise CommandError(" ".join(error.messages)) from None
            user.save()
        self.stdout.write(create_token(user, "command line"))
