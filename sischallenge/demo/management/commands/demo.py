from django.core.management import CommandError

from sischallenge.accounts.tokens import login_path
from sischallenge.demo import challenge
from sischallenge.operations.management.commands import serve


class Command(serve.Command):
    help = "Serve a demo challenge of simulated sequences and entries."

    def prepare(self) -> None:
        if challenge.is_real_site():
            raise CommandError(
                "This is a real site, and the demo would add a superuser to it. "
                "Unset SIS_DATA_DIR and DATABASE_URL, or name an empty folder."
            )
        self.stdout.write("Simulating the demo challenge ...")
        self.link = login_path(challenge.create())

    def announce(self, address: str) -> None:
        self.stdout.write(f"Organizer login, valid once: {address}{self.link}")
        self.stdout.write(f"A file to try uploading: {challenge.SAMPLE}")
        super().announce(address)
