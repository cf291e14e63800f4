"""Uploads run one at a time, unless it is the sender who is slow."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sischallenge.serving.pools import Pools


class SlowSender(io.BytesIO):
    def read(self, size):
        time.sleep(1)
        return super().read(size)


@pytest.mark.parametrize(("body", "work", "most"), [(SlowSender, 0, 2), (io.BytesIO, 1, 1)])
def test_only_a_slow_sender_loses_its_turn(body, work, most):
    running, counts = set(), []

    def application(environ, start):
        running.add(threading.get_ident())
        counts.append(len(running))
        content = environ["wsgi.input"].read(4)
        time.sleep(work)
        running.remove(threading.get_ident())
        return [content]

    def upload(content):
        environ = {"REQUEST_METHOD": "POST", "CONTENT_TYPE": "multipart/form-data"}
        return pools(environ | {"wsgi.input": body(content)}, None)

    pools = Pools(application)
    with ThreadPoolExecutor(2) as clients:
        assert list(clients.map(upload, [b"a", b"b"])) == [[b"a"], [b"b"]]
    assert max(counts) == most
