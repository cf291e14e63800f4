"""Gunicorn and, when there is no Redis, the embedded worker as its supervised child."""

import gc
import logging
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from sischallenge.serving import web_worker
from sischallenge.serving.pools import Pools

CLIENTS, IDLE_CLIENTS = 1000, 200  # of each process
OPEN_FILES = 4 * CLIENTS


class Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from sischallenge.wsgi import application

        gc.freeze()  # or each full collection would hold up pages, to look at all that is imported
        return web_worker.dropping_stalled_readers(Pools(application))


class Supervisor(Arbiter):  # type: ignore[misc]
    scorer: subprocess.Popen[bytes] | None = None

    def manage_workers(self) -> None:
        """Gunicorn calls this every second, and whenever a child has ended."""
        super().manage_workers()
        if not settings.REDIS_URL and (self.scorer is None or self.scorer.poll() is not None):
            command = [sys.executable, "-m", "sischallenge", "embedded_worker", str(os.getpid())]
            # Ctrl-C misses its own group. In a session of its own, its niceness would not count.
            self.scorer = subprocess.Popen(command, process_group=0)


def serve(host: str, port: int, processes: int, when_ready: Callable[[], None]) -> None:
    def ready(arbiter: Arbiter) -> None:
        for listener in arbiter.LISTENERS:
            web_worker.limit_waiting(listener.sock)
        when_ready()

    connections.close_all()  # a connection must not cross a fork
    _allow_open_files()
    sys.setswitchinterval(0.001)  # a page waits so long for an upload's thread, after each query
    logging.getLogger("gunicorn.error").addFilter(web_worker.is_no_stall)
    options = {
        "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        "workers": processes,
        "worker_class": web_worker.WebWorker,
        "threads": CLIENTS,  # each is started when it is first needed
        "worker_connections": CLIENTS + IDLE_CLIENTS,
        "post_request": web_worker.read_the_rest,
        "preload_app": True,
        "control_socket_disable": True,
        "when_ready": ready,
        "logconfig_dict": settings.LOGGING,
        "loglevel": "warning",
    }
    Supervisor(Application(options)).run()


def _allow_open_files() -> None:
    """A download holds two, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
