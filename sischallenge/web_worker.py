"""Gunicorn's threaded worker, with threads apart for uploads, so that pages never wait for them.

This leans on gunicorn's internals, which is why pyproject.toml caps its version.
"""

import os
import re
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

from evaluator.limits import SUBMISSION_BYTES
from sischallenge.uploads import seconds_kept_waiting

# Each thread keeps a database connection, and PostgreSQL allows 100 unless told otherwise.
PAGE_THREADS, UPLOAD_THREADS = 6, 26
PATIENCE_SECONDS = 0.05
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

    def enqueue_req(self, connection: Any) -> None:
        connection.queued_at = time.monotonic()
        super().enqueue_req(connection)

    def handle(self, connection: Any) -> Any:
        """Runs in a page thread, and hands over whatever may take long to arrive."""
        stalled = struct.pack("ll", STALLED_SECONDS, 0)  # or a vanished sender keeps its thread
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, stalled)
        connection.wait_for_data(PATIENCE_SECONDS)
        while True:
            received = _peek(connection.sock)
            if b"multipart/form-data" in received:
                return self.upload_threads.submit(self._handle_upload, connection)
            if _is_whole_request(received):
                return super().handle(connection)
            if not received or time.monotonic() > connection.queued_at + PATIENCE_SECONDS:
                return self.upload_threads.submit(super().handle, connection)
            time.sleep(0.002)  # a form's body often comes in a packet of its own

    def _handle_upload(self, connection: Any) -> Any:
        with self.turns.take():
            token = seconds_kept_waiting.set(time.monotonic() - connection.queued_at)
            try:
                return super().handle(connection)
            finally:
                seconds_kept_waiting.reset(token)

    def handle_request(self, request: Any, connection: Any) -> Any:
        """Reads what is left of a refused upload, or its sender would see only a broken line."""
        unread = getattr(request.body.reader, "length", None)  # a chunked body has none
        if unread is None or unread > SUBMISSION_BYTES:
            request.force_close()
            return super().handle_request(request, connection)
        keep_alive = super().handle_request(request, connection)
        while request.body.read(2**20):
            pass
        return keep_alive

    def finish_request(self, connection: Any, outcome: Future[Any]) -> None:
        failed = outcome.cancelled() or outcome.exception()
        if not failed and isinstance(handed_over := outcome.result(), Future):
            finish = partial(self.method_queue.defer, self.finish_request, connection)
            handed_over.add_done_callback(finish)
        else:
            super().finish_request(connection, outcome)

    def set_accept_enabled(self, enabled: bool) -> None:
        """Gunicorn would go on listening while it drains, and then reset whoever connected."""
        super().set_accept_enabled(enabled)
        if not enabled and (not self.alive or os.getppid() != self.ppid):
            for listener in self.sockets:
                listener.close()


def _is_whole_request(received: bytes) -> bool:
    head, blank_line, body = received.partition(b"\r\n\r\n")
    length = re.search(rb"(?im)^content-length:\s*(\d{1,15})", head)
    return bool(blank_line) and len(body) >= int(length[1] if length else 0)


def _peek(client: socket.socket) -> bytes:
    try:
        return client.recv(2**16, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return b""
