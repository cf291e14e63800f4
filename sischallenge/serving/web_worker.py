"""How long gunicorn waits for a client, and how it lets go of one."""

import logging
import os
import socket
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from evaluator.limits import SUBMISSION_BYTES
from sischallenge.serving.pools import body_size
from sischallenge.settings import environment

STALLED_SECONDS = environment.number("SIS_STALLED_SECONDS", int, 120)
TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)  # conda's Python lacks Linux's value


def limit_waiting(listener: socket.socket) -> None:
    """Sets the socket's timeouts, which every accepted connection inherits."""
    listener.setsockopt(
        socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", STALLED_SECONDS, 0)
    )
    # With megabytes queued in the kernel, a slow reader would look like a stalled one.
    listener.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, 2**17)


def dropping_stalled_readers(application: WSGIApplication) -> WSGIApplication:
    """Times out sending. `sendfile` ignores SO_SNDTIMEO, and heeds only Python's own timeout."""

    def answer(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        response = application(environ, start)
        environ["gunicorn.socket"].settimeout(STALLED_SECONDS)
        return response

    return answer


def is_no_stall(record: logging.LogRecord) -> bool:
    """A log filter: a client that falls silent is no error of the site's."""
    return not (record.exc_info and isinstance(record.exc_info[1], TimeoutError | BlockingIOError))


def read_the_rest(worker: Any, request: Any, environ: WSGIEnvironment) -> None:
    """Reads what is left of a refused upload, or its sender would see only a broken line."""
    if 0 < body_size(environ) <= SUBMISSION_BYTES:
        with suppress(OSError):
            while environ["wsgi.input"].read(2**20):
                pass


class WebWorker(ThreadWorker):  # type: ignore[misc]
    """Gunicorn's worker with two changes that it has no hook for, so pyproject.toml caps it."""

    def handle(self, connection: Any) -> Any:
        """Gunicorn would wait 2 s for each client to hang up, in the thread that accepts all."""
        keep_alive = super().handle(connection)
        if not keep_alive:
            with suppress(OSError):
                close_graceful(connection.sock.dup())
                connection.sock.shutdown(socket.SHUT_RD)
        return keep_alive

    def set_accept_enabled(self, enabled: bool) -> None:
        """Gunicorn would go on listening while it drains, and then reset whoever connected."""
        super().set_accept_enabled(enabled)
        if not enabled and (not self.alive or os.getppid() != self.ppid):
            for listener in self.sockets:
                listener.close()
