"""Runs Django in small pools of threads, apart from the threads that wait for clients.

A connection's own thread reads the request and sends the answer, however long they take. It never
uses the database.
"""

import io
import math
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.http import HttpResponse

from sischallenge.serving.uploads import seconds_kept_waiting, turn_finished

# Each thread keeps a database connection, and PostgreSQL allows 100 unless told otherwise.
PAGE_THREADS, UPLOAD_THREADS, PACKING_THREADS = 6, 26, 2
SENDER_SECONDS, TURN_SECONDS = 0.4, 2  # a turn's wait for its sender, and its whole length
MOST_BYTES_IN_MEMORY = 2**18


class Turn:
    """An upload's body, which notes how long its sender keeps it waiting."""

    def __init__(self, body: InputStream) -> None:
        self._body, self.readline, self.finished = body, body.readline, threading.Event()
        self._began, self._waited, self._reads_since = time.monotonic(), 0.0, math.inf

    def read(self, size: int = -1) -> bytes:
        self._reads_since = time.monotonic()
        try:
            return self._body.read(size)
        finally:
            since, self._reads_since = self._reads_since, math.inf
            self._waited += time.monotonic() - since

    def has_run_out(self) -> bool:
        now = time.monotonic()
        waited = self._waited + max(0, now - self._reads_since)
        return waited > SENDER_SECONDS or now - self._began > TURN_SECONDS


class Turns:
    """Lets an upload start when the one before has finished, or has had its turn.

    Fast ones then run one at a time, since together they would starve pages of the GIL.
    Slow senders need little of it, and overlap. A busy machine must not pass for one.
    """

    def __init__(self) -> None:
        self._door, self._last = threading.Lock(), Turn(io.BytesIO())
        self._last.finished.set()

    @contextmanager
    def take(self, body: InputStream) -> Iterator[Turn]:
        with self._door:
            while not (self._last.has_run_out() or self._last.finished.wait(0.05)):
                pass
            turn = self._last = Turn(body)
        try:
            yield turn
        finally:
            turn.finished.set()


class Pools:
    def __init__(self, application: WSGIApplication) -> None:
        self.application, self.turns = application, Turns()
        self.pages = ThreadPoolExecutor(PAGE_THREADS)
        self.uploads = ThreadPoolExecutor(UPLOAD_THREADS)
        self.packing = ThreadPoolExecutor(PACKING_THREADS)

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        size = body_size(environ)
        if size > MOST_BYTES_IN_MEMORY or "multipart/" in environ.get("CONTENT_TYPE", ""):
            return self.uploads.submit(self._upload, environ, start, time.monotonic()).result()
        environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(size))
        pool = self.packing if environ["PATH_INFO"].endswith("/starter-kit.zip") else self.pages
        return pool.submit(self._answer, environ, start).result()

    def _upload(
        self, environ: WSGIEnvironment, start: StartResponse, queued_at: float
    ) -> Iterable[bytes]:
        with self.turns.take(environ["wsgi.input"]) as turn:
            environ["wsgi.input"] = turn
            seconds_kept_waiting.set(time.monotonic() - queued_at)
            turn_finished.set(turn.finished)
            return self._answer(environ, start)

    def _answer(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        """A large answer waits for its reader on the disk, unless that is full."""
        response = self.application(environ, start)
        if environ["REQUEST_METHOD"] == "HEAD":  # gunicorn would log a warning for the body
            response.close()  # type: ignore[attr-defined]
            return []
        if isinstance(response, HttpResponse) and len(response.content) > MOST_BYTES_IN_MEMORY:
            with suppress(OSError):
                file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
                file.write(response.content)
                file.seek(0)
                response.content = b""
                response.close()
                return environ["wsgi.file_wrapper"](file)  # type: ignore[no-any-return]
        return response


def body_size(environ: WSGIEnvironment) -> int:
    return int(environ.get("CONTENT_LENGTH") or 0)
