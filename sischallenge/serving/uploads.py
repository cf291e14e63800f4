"""Receiving uploads."""

import threading
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.utils import timezone

MOST_CREDIT_SECONDS = 60  # or a team could jam the server on purpose, and finish its file later

seconds_kept_waiting = ContextVar("seconds_kept_waiting", default=0.0)
turn_finished: ContextVar[threading.Event] = ContextVar("turn_finished")


def arrival_time() -> datetime:
    """Now, less the time that a busy server made this upload wait before reading it."""
    return timezone.now() - timedelta(seconds=min(seconds_kept_waiting.get(), MOST_CREDIT_SECONDS))


def let_the_next_upload_start() -> None:
    """For an upload that will mostly wait from here on, and so needs no turn of its own."""
    if finished := turn_finished.get(None):
        finished.set()


class ToDisk(TemporaryFileUploadHandler):
    chunk_size = 2**20  # Django's 64 KiB cost a third of the throughput

    def new_file(self, field_name: str, file_name: str, *others: Any, **options: Any) -> None:
        """The temporary file takes the name's ending, which must fit the file system."""
        super().new_file(
            field_name, file_name.encode()[-200:].decode(errors="ignore"), *others, **options
        )
