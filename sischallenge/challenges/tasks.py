from typing import Any

from celery import signals
from django.conf import settings

from sischallenge.celery import app
from sischallenge.challenges.domain.access import quota
from sischallenge.challenges.domain.scoring import queue, worker

MOST_WAKE_UPS = 32


@app.task(name="score_waiting")  # type: ignore[untyped-decorator]
def score_waiting() -> None:
    while worker.work_next():
        pass


@app.task(name="sweep")  # type: ignore[untyped-decorator]
def sweep() -> None:
    """Makes up for lost messages and dead workers."""
    quota.forget_ended_phases()
    for _ in range(queue.waiting()[:MOST_WAKE_UPS].count() or worker.has_phases_to_tend()):
        queue.wake_a_worker()


@signals.worker_init.connect  # type: ignore[untyped-decorator]
def compile_before_forking(**_: Any) -> None:
    """A new child has 4 s to start, which is less than compiling takes."""
    if not settings.REDIS_URL:
        raise SystemExit("Set REDIS_URL. Without Redis, `sischallenge serve` does the scoring.")
    worker.prepare_process()
