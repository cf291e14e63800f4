import os
import threading
import time
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandParser

from sischallenge.challenges.domain.access import quota
from sischallenge.challenges.domain.scoring import worker
from sischallenge.serving.outages import DATABASE_OUTAGE

POLL_SECONDS = 0.05
SWEEP_SECONDS = 5
GRACE_SECONDS = 15


class Command(BaseCommand):
    help = "Score submissions for as long as the parent lives. `serve` starts this by itself."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("parent", type=int, help="its process id")

    def handle(self, *_: Any, parent: int, **options: Any) -> None:
        threading.Thread(target=_end_after, args=[parent], daemon=True).start()
        worker.prepare_process()
        swept = 0.0
        while os.getppid() == parent:
            if time.monotonic() > swept + SWEEP_SECONDS:
                swept = time.monotonic()
                with suppress(*DATABASE_OUTAGE):
                    quota.forget_ended_phases()
            if not worker.work_next():
                time.sleep(POLL_SECONDS)


def _end_after(parent: int) -> None:
    """Even in mid-score, or while waiting for a database that has gone too."""
    while os.getppid() == parent:
        time.sleep(1)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
