"""Gunicorn's threaded worker, with threads apart for uploads, so that pages never wait for them.

This leans on gunicorn's internals, which is why pyproject.toml caps its version.
"""

import socket
import struct
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from sischallenge.uploads import seconds_kept_waiting

# Each thread keeps a database connection, and PostgreSQL allows 100 unless told otherwise.
PAGE_THREADS, UPLOAD_THREADS = 6, 26
FIRST_BYTE_SECONDS = 0.05
TURN_SECONDS = 0.4
STALLED_SECONDS = 120


class Turns:
    """Lets an upload start when the one before has finished, or has had its turn.

    Fast ones then run one at a time, since together they would starve pages of the GIL.
    Slow ones need little of it, and overlap.
    """

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._finished, self._ends = threading.Event(), 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        finished = threading.Event()
        with self._door:
            self._finished.wait(self._ends - time.monotonic())
            self._finished, self._ends = finished, time.monotonic() + TURN_SECONDS
        try:
            yield
        finally:
            finished.set()


class WebWorker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self.upload_threads, self.turns = ThreadPoolExecutor(UPLOAD_THREADS), Turns()
        super().init_process()

    def handle(self, connection: Any) -> Any:
        """Runs in a page thread, and hands over whatever may take long to arrive."""
        stalled = struct.pack("ll", STALLED_SECONDS, 0)  # or a vanished sender keeps its thread
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, stalled)
        head = _peek(connection.sock) if connection.wait_for_data(FIRST_BYTE_SECONDS) else b""
        if b"multipart/form-data" in head:
            return self.upload_threads.submit(self._handle_upload, connection, time.monotonic())
        if b"\r\n\r\n" not in head:
            return self.upload_threads.submit(super().handle, connection)
        return super().handle(connection)

    def _handle_upload(self, connection: Any, since: float) -> Any:
        with self.turns.take():
            token = seconds_kept_waiting.set(time.monotonic() - since)
            try:
                return super().handle(connection)
            finally:
                seconds_kept_waiting.reset(token)

    def finish_request(self, connection: Any, outcome: Future[Any]) -> None:
        failed = outcome.cancelled() or outcome.exception()
        if not failed and isinstance(handed_over := outcome.result(), Future):
            finish = partial(self.method_queue.defer, self.finish_request, connection)
            handed_over.add_done_callback(finish)
        else:
            super().finish_request(connection, outcome)


def _peek(client: socket.socket) -> bytes:
    try:
        return client.recv(8192, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return b""
