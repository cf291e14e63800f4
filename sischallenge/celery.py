"""Celery only wakes workers. The work itself waits in the database, so no message matters."""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sischallenge.settings")

SWEEP_SECONDS = 5

app = Celery("sischallenge", include=["sischallenge.challenges.tasks"])
app.conf.update(
    broker_url=settings.REDIS_URL,
    # With these, and no result backend, publishing gives up at once when Redis is down.
    broker_transport_options={"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1},
    task_publish_retry=False,
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_prefetch_multiplier=1,
    beat_sync_every=1,  # the file's age then tells whether beat is alive
    beat_schedule_filename=str(settings.DATA_DIR / "beat-schedule"),
    beat_schedule={
        "sweep": {
            "task": "sweep",
            "schedule": SWEEP_SECONDS,
            "options": {"expires": SWEEP_SECONDS},
        }
    },
)


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def keep_the_sites_logging(**_: Any) -> None:
    """Celery sets up no logging of its own once this signal has a receiver."""
