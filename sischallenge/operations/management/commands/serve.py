import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.scoring import revisions
from sischallenge.challenges.models import Phase
from sischallenge.database import ensure_migrated
from sischallenge.operations import checks, server
from sischallenge.storage.disk import remove_abandoned_uploads


class Command(BaseCommand):
    help = "Migrate, then serve the site. Without REDIS_URL, score submissions too."
    requires_system_checks = []  # ours go first, since they name the variable to mend

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=os.environ.get("SIS_PORT", "8000"))
        parser.add_argument(
            "--host",
            default=os.environ.get("SIS_HOST", "127.0.0.1"),
            help="default: this machine only",
        )
        parser.add_argument("--processes", type=int, default=2, help="web processes (default: 2)")

    def handle(self, *_: Any, host: str, port: int, processes: int, **options: Any) -> None:
        self.check(tags=[checks.SETTINGS], include_deployment_checks=True)
        self.check()
        ensure_migrated()
        remove_abandoned_uploads()
        address = settings.BASE_URL if os.environ.get("SIS_BASE_URL") else f"http://{host}:{port}"
        os.environ["SIS_BASE_URL"] = settings.BASE_URL = address
        self.prepare()
        self.check(tags=[checks.ACCOUNTS], include_deployment_checks=True, databases=["default"])
        for phase in Phase.objects.filter(ranked_on={}):  # which an upgrade can leave
            entries.refresh(phase)
        revisions.catch_up_everywhere()
        server.serve(host, port, processes, when_ready=lambda: self.announce(address))

    def prepare(self) -> None:
        pass

    def announce(self, address: str) -> None:
        scorer = "Celery workers" if settings.REDIS_URL else "the embedded worker"
        self.stdout.write(f"Serving {address}/ from {settings.DATA_DIR}, scored by {scorer}.")
        self.stdout.flush()
