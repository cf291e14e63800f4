"""Gunicorn and, when there is no Redis, the embedded worker as its supervised child."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from sischallenge.web_worker import PAGE_THREADS, WebWorker


class Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from sischallenge.wsgi import application

        return application


class Supervisor(Arbiter):  # type: ignore[misc]
    scorer: subprocess.Popen[bytes] | None = None

    def manage_workers(self) -> None:
        """Gunicorn calls this every second, and whenever a child has ended."""
        super().manage_workers()
        if not settings.REDIS_URL and (self.scorer is None or self.scorer.poll() is not None):
            command = [sys.executable, "-m", "sischallenge", "embedded_worker", str(os.getpid())]
            self.scorer = subprocess.Popen(command, start_new_session=True)


def serve(host: str, port: int, processes: int, when_ready: Callable[[], None]) -> None:
    connections.close_all()  # a connection must not cross a fork
    options = {
        "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        "workers": processes,
        "worker_class": WebWorker,
        "threads": PAGE_THREADS,
        "preload_app": True,
        "control_socket_disable": True,
        "when_ready": lambda _: when_ready(),
        "logconfig_dict": settings.LOGGING,
        "loglevel": "warning",
    }
    Supervisor(Application(options)).run()
