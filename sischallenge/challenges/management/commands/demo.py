from sischallenge.accounts.tokens import login_path
from sischallenge.challenges.management.commands import serve
from sischallenge.demo import challenge


class Command(serve.Command):
    help = "Serve a demo challenge of simulated sequences and entries."

    def prepare(self) -> None:
        self.stdout.write("Simulating the demo challenge ...")
        self.link = login_path(challenge.create())

    def announce(self, address: str) -> None:
        self.stdout.write(f"Organizer login, valid once: {address}{self.link}")
        self.stdout.write(f"A file to try uploading: {challenge.SAMPLE}")
        super().announce(address)
