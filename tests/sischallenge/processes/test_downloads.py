"""Downloads hold nobody up, resume, and arrive byte for byte."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from http.client import IncompleteRead

import psutil
import pytest

from tests.services import eventually, program, start_download
from tests.support import as_json, small_submission

pytestmark = pytest.mark.full

RECORDING = os.urandom(20_000_000)  # more than the kernel's buffers take
FILE, LONG_PAGE = "/challenges/mice/downloads/1/", "/challenges/mice/pages/long/"
RESULTS = as_json(small_submission())


def open_site(site):
    site.import_bundle(
        files={"a.bin": RECORDING, "long.md": b"```\n" + b"x" * 1_000_000 + b"\n```"},
        downloads=[{"title": "Recording", "file": "a.bin"}],
        pages=[{"slug": "long", "title": "Long", "file": "long.md"}],
    )
    site.serve()


@pytest.fixture(scope="module")
def served(shared_site, postgres):
    shared_site.environment["DATABASE_URL"] = postgres.new_database()
    open_site(shared_site)
    return shared_site


def test_pages_and_uploads_answer_while_200_readers_stall(served):
    token = served.token("alice")
    paths = [FILE] * 180 + [LONG_PAGE] * 16 + ["/challenges/mice/starter-kit.zip"] * 4

    with ExitStack() as stack:
        readers = [stack.enter_context(start_download(served.url + path)) for path in paths]

        assert served.http.get("/challenges/mice/phases/test/leaderboard/").status_code == 200
        assert served.outcome(token, served.upload(token, RESULTS))["status"] == "scored"
        [(connections,)] = served.query("SELECT count(*) FROM pg_stat_activity WHERE usename > ''")
        assert connections < 30
        assert readers[0].read() == RECORDING
        assert b"x" * 1_000_000 in readers[180].read()


@pytest.mark.parametrize(
    ("headers", "status", "span", "part"),
    [
        ({}, 200, None, slice(None)),
        ({"Range": "bytes=5-5"}, 206, "5-5", slice(5, 6)),
        ({"Range": "bytes=-7"}, 206, "19999993-19999999", slice(-7, None)),
        ({"Range": "bytes=19999990-99999999"}, 206, "19999990-19999999", slice(-10, None)),
        ({"Range": "bytes=0-9", "If-Range": "ETAG"}, 206, "0-9", slice(10)),
        ({"Range": "bytes=0-9", "If-Range": '"another"'}, 200, None, slice(None)),
        ({"Range": "bytes=0-1,5-6"}, 200, None, slice(None)),
        ({"Range": "bytes=nonsense"}, 200, None, slice(None)),
        ({"Range": "bytes=20000000-"}, 416, "*", slice(0)),
        ({"If-None-Match": "ETAG"}, 304, None, slice(0)),
    ],
)
def test_a_file_is_sent_in_the_part_that_is_asked_for(served, headers, status, span, part):
    head = served.http.head(FILE).headers
    assert (head["Content-Length"], head["Accept-Ranges"]) == ("20000000", "bytes")
    headers = {name: value.replace("ETAG", head["ETag"]) for name, value in headers.items()}

    response = served.http.get(FILE, headers=headers)

    assert response.status_code == status
    assert response.headers.get("Content-Range") == (span and f"bytes {span}/20000000")
    assert response.content == RECORDING[part]


def test_the_starter_kit_resumes(served):
    path = "/challenges/mice/starter-kit.zip"
    whole = served.http.get(path, headers={"Connection": "close"})  # it would lapse meanwhile
    time.sleep(2)  # the step of a zip's clock

    rest = served.http.get(path, headers={"Range": "bytes=9-", "If-Range": whole.headers["ETag"]})

    assert (rest.status_code, rest.content) == (206, whole.content[9:])


def test_curl_goes_on_where_it_stopped(served, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"kept")

    line = [program("curl"), "--noproxy", "*", "-fLC", "-", "-o", "a.bin", served.url + FILE]
    subprocess.run(line, cwd=tmp_path, check=True)

    assert (tmp_path / "a.bin").read_bytes() == b"kept" + RECORDING[4:]


def test_silent_clients_are_dropped_and_a_slow_one_outlasts_them_and_a_stop(site):
    site.environment["SIS_STALLED_SECONDS"] = "2"
    open_site(site)
    server = psutil.Process(site.server.pid)

    def clients():
        found = [one for child in server.children() for one in child.net_connections()]
        return sum(one.status != "LISTEN" for one in found)

    def is_refused():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", site.port)) != 0

    with ExitStack() as stack:
        paths = [LONG_PAGE] + [FILE] * 30
        *stalled, slow = [stack.enter_context(start_download(site.url + path)) for path in paths]
        mute = stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        mute.sendall(b"GET / HT")
        received = bytearray()

        def read_slowly_until(condition):
            eventually(lambda: received.extend(slow.read(20_000)) or condition(), 30)

        read_slowly_until(lambda: clients() == 1)
        server.send_signal(signal.SIGTERM)
        read_slowly_until(is_refused)
        assert received + slow.read() == RECORDING
        for reader in stalled[:2]:
            with pytest.raises(IncompleteRead):
                reader.read()
    assert "Traceback" not in site.server.output()
