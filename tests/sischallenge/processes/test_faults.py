"""Whatever breaks, each accepted upload ends with one result and the right quota, unaided."""

import gzip
import json
import resource
import signal
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import boto3
import httpx
import numpy as np
import psutil
import pytest
import redis as redis_client
from celery import Celery

from tests.services import S3, Postgres, eventually
from tests.sites import Site
from tests.support import as_json, dataset, small_submission, track

pytestmark = pytest.mark.full

LIMIT = 5
RESULTS = as_json(small_submission())


@pytest.fixture(scope="module")
def slow():
    """Labels and a submission that take seconds to score: many striped masks, all overlapping."""
    stripes = np.indices((200, 60))[0] % 2
    crowd = [track("03", [stripes] * 6)] * 180
    return as_json(dataset(crowd, {"03": 6}, stripes.shape)), gzip.compress(as_json(crowd))


@pytest.fixture
def production(site, postgres, redis):
    site.environment |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    return site


@pytest.fixture(scope="module")
def s3():
    with S3() as s3:
        yield s3


def open_site(site, truth=None, **settings):
    site.environment |= settings
    site.import_bundle(truth=truth, phase={"total_limit": LIMIT})
    site.serve()
    return site.token("alice")


def start_celery(site):
    site.celery("beat")
    return site.celery("worker", "--concurrency", 1)


def upload_until_running(site, token, content):
    response = site.upload(token, content)
    eventually(lambda: site.submission(token, response.json()["id"])["status"] == "running")
    return response


def assert_settled(site, token, responses, status="scored"):
    assert [site.outcome(token, one)["status"] for one in responses] == [status] * len(responses)
    numbers = sorted((one.json()["id"],) for one in responses)
    assert site.query("SELECT id FROM challenges_submission ORDER BY 1") == numbers
    assert site.query("SELECT submission_id FROM challenges_result ORDER BY 1") == numbers
    [quota] = site.http.get("/api/v1/challenges/mice/phases/test/quota", headers=token).json()
    assert quota["left_in_all"] == LIMIT - len(responses) * (status == "scored")


def stored_uploads(site):
    return list(site.folder.glob("data/files/submission/*/*"))


@pytest.mark.parametrize("victim", ["child", "whole worker"])
def test_a_worker_is_killed_while_scoring(production, slow, victim):
    token = open_site(production, slow[0], SIS_LEASE_SECONDS="3")
    worker = start_celery(production)
    response = upload_until_running(production, token, slow[1])

    if victim == "child":
        psutil.Process(worker.pid).children()[0].kill()
    else:
        worker.stop()
        production.celery("worker", "--concurrency", 1)

    assert production.query("SELECT * FROM challenges_result") == []
    assert_settled(production, token, [response])


def test_a_worker_is_frozen_past_its_lease_and_then_resumes(production, slow):
    token = open_site(production, slow[0], SIS_LEASE_SECONDS="2")
    frozen = start_celery(production)
    response = upload_until_running(production, token, slow[1])

    frozen.send(signal.SIGSTOP)
    other = production.celery("worker", "--concurrency", 1, "--hostname", "other")
    assert_settled(production, token, [response])
    other.stop()
    frozen.send(signal.SIGCONT)

    assert_settled(production, token, [response, production.upload(token, b"[]")])
    assert "Submission 1 is scored" in frozen.output()


def test_a_worker_that_is_busy_for_longer_than_a_lease_keeps_its_submission(
    production, redis, slow
):
    token = open_site(production, slow[0], SIS_LEASE_SECONDS="1")
    production.celery("beat")
    worker = production.celery("worker", "--concurrency", 2)
    response = upload_until_running(production, token, slow[1])
    lease = production.query("SELECT lease FROM challenges_submission")

    def finished_under_one_lease():
        Celery(broker=redis.url, set_as_current=False).send_task(
            "score_waiting"
        )  # the idle child tries to claim it
        now = production.query("SELECT lease FROM challenges_submission")
        assert now in (lease, [(None,)])
        return now != lease

    eventually(finished_under_one_lease)

    assert_settled(production, token, [response])
    assert production.query("SELECT seconds > 1 FROM challenges_result") == [(True,)]
    assert worker.output().count("is scored") == 1


def test_redis_is_stopped_during_uploads_and_later_flushed(production, redis):
    token = open_site(production)
    worker = start_celery(production)
    responses = [production.upload(token, RESULTS)]
    production.outcome(token, responses[0])

    redis.stop()
    responses += [production.upload(token, RESULTS + b" " * n) for n in (1, 2)]
    ready = production.http.get("/readyz")
    assert (ready.status_code, ready.json()["redis"]) == (200, "down")
    eventually(lambda: "Error" in production.processes[1].output())  # beat has noticed
    redis.start()
    assert_settled(production, token, responses)

    worker.send(signal.SIGSTOP)
    responses += [production.upload(token, RESULTS + b" " * n) for n in (3, 4)]
    redis_client.Redis.from_url(redis.url).flushall()
    worker.send(signal.SIGCONT)
    assert_settled(production, token, responses)


@pytest.mark.parametrize("scorer", ["celery", "embedded"])
def test_postgres_is_restarted_while_scoring(site, redis, slow, scorer):
    with Postgres() as postgres:
        site.environment |= {"DATABASE_URL": postgres.new_database()}
        site.environment |= {"REDIS_URL": redis.url if scorer == "celery" else ""}
        token = open_site(site, slow[0], SIS_LEASE_SECONDS="2")
        worker = start_celery(site) if scorer == "celery" else site.server
        response = upload_until_running(site, token, slow[1])

        postgres.stop()
        refused = site.upload(token, b"[]")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        assert [site.http.get(path).status_code for path in ("/", "/readyz", "/healthz")] == [
            503,
            503,
            200,
        ]
        eventually(lambda: "Waiting for the database" in worker.output())
        postgres.start()

        assert_settled(site, token, [response, site.upload(token, b"[]")])


def half_an_upload(site, token):
    head = (
        f"POST /api/v1/challenges/mice/phases/test/submissions HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: {token['Authorization']}\r\nContent-Length: 20000000\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
        'Content-Disposition: form-data; name="file"; filename="a.json"\r\n\r\n'
    )
    connection = socket.create_connection(("127.0.0.1", site.port))
    connection.sendall(head.encode() + RESULTS + b" " * 10_000_000)
    eventually(lambda: list(site.folder.glob("data/incoming/*")))
    return connection


def test_an_upload_is_cut_off_by_its_sender_or_by_the_death_of_the_web_process(site):
    token = open_site(site)

    half_an_upload(site, token).close()
    eventually(lambda: not list(site.folder.glob("data/incoming/*")))
    with half_an_upload(site, token):
        for child in psutil.Process(site.server.pid).children():
            child.kill()
    eventually(lambda: site.http.get("/healthz"), errors=[httpx.TransportError])

    assert_settled(site, token, [site.upload(token, RESULTS)])
    assert len(stored_uploads(site)) == 1


@pytest.mark.parametrize("children_too", [True, False])
def test_serve_is_killed_and_started_again(site, slow, children_too):
    token = open_site(site, slow[0], SIS_LEASE_SECONDS="2")
    responses = [upload_until_running(site, token, slow[1]), site.upload(token, b"[]")]

    for process in [site.server.popen, *psutil.Process(site.server.pid).children() * children_too]:
        process.kill()
    site.serve()

    assert_settled(site, token, responses)


def test_the_disk_takes_no_more(site, postgres):
    token = open_site(site, DATABASE_URL=postgres.new_database())
    server = psutil.Process(site.server.pid)
    web = eventually(lambda: len(server.children()) == 3 and server.children())

    def limit_files_to(largest):
        for process in web:
            process.rlimit(resource.RLIMIT_FSIZE, (largest, resource.RLIM_INFINITY))

    limit_files_to(50_000)
    refused = site.upload(token, RESULTS.ljust(5_000_000))
    assert (refused.status_code, stored_uploads(site)) == (503, [])
    assert "Storage is full or unreachable" in refused.json()["detail"]
    assert site.http.get("/readyz").json()["storage"] == "down"
    limit_files_to(resource.RLIM_INFINITY)

    assert_settled(site, token, [site.upload(token, RESULTS.ljust(5_000_000))])


def test_a_file_in_s3_comes_by_a_signed_address_as_it_was_uploaded(site, s3):
    path, packed = "/challenges/mice/downloads/1/", gzip.compress(RESULTS)
    site.environment |= s3.environment | {"SIS_S3_PUBLIC_URL": f"http://localhost:{s3.port}"}
    files = {"notes.json.gz": packed}
    site.import_bundle(files=files, downloads=[{"title": "Notes", "file": "notes.json.gz"}])
    site.serve()
    [(key,)] = site.query("SELECT file FROM challenges_download")
    names = ("endpoint_url", "aws_access_key_id", "aws_secret_access_key")
    access = {name: s3.environment[f"AWS_{name.removeprefix('aws_').upper()}"] for name in names}
    stored = boto3.resource("s3", region_name="us-east-1", **access).Object("sis", key)
    assert stored.content_encoding is None

    for encoding in ({}, {"ContentEncoding": "gzip", "ContentType": "application/json"}):
        stored.put(Body=packed, **encoding)
        response = site.http.get(path, follow_redirects=True)
        assert (response.url.host, response.content) == ("localhost", packed)
        assert response.headers["Content-Type"] == "application/octet-stream"
        assert response.headers["Content-Disposition"] == 'attachment; filename="notes.json.gz"'
        rest = site.http.get(path, headers={"Range": "bytes=9-"}, follow_redirects=True)
        assert (rest.status_code, rest.content) == (206, packed[9:])

    assert site.http.head(path, follow_redirects=True).status_code == 200
    assert response.url.params["X-Amz-Expires"] == "300"
    assert site.http.get(httpx.URL(response.url, query=None)).status_code == 403
    token = site.token("alice")
    number = site.outcome(token, site.upload(token, packed))["id"]
    assert "login" in site.http.get(f"/submissions/{number}/file/").headers["Location"]

    site.command("archive_challenge", "mice", "archive.zip")
    with zipfile.ZipFile(site.folder / "archive.zip") as archive:
        [name] = [name for name in archive.namelist() if name.endswith("/notes.json.gz")]
        assert archive.read(name) == packed


def test_a_worker_elsewhere_shares_files_through_s3_and_outlasts_its_outage(
    production, s3, tmp_path_factory
):
    with Site(tmp_path_factory.mktemp("elsewhere")) as elsewhere:
        token = open_site(production, SIS_LEASE_SECONDS="1", **s3.environment)
        elsewhere.environment = production.environment | {"SIS_DATA_DIR": str(elsewhere.folder)}
        accepted = production.upload(token, RESULTS)

        s3.stop()
        refused = production.upload(token, b"[]")
        assert (refused.status_code, production.http.get("/readyz").json()["storage"]) == (
            503,
            "down",
        )
        worker = start_celery(elsewhere)
        eventually(lambda: worker.output().count("was interrupted") > 3)
        s3.start()

        assert_settled(
            production, token, [accepted, production.upload(token, RESULTS.ljust(20_000_000))]
        )
        assert stored_uploads(production) == []


def test_uploads_that_wait_for_s3_hold_up_no_other(site, s3):
    token, count = open_site(site, **s3.environment), 26

    with ThreadPoolExecutor(count) as pool:
        s3.process.send(signal.SIGSTOP)
        try:
            responses = [pool.submit(site.upload, token, RESULTS) for _ in range(count)]
            eventually(lambda: len(list(site.folder.glob("data/incoming/*"))) == count, 18)
        finally:
            s3.process.send(signal.SIGCONT)

    assert all(one.result().is_success for one in responses)


@pytest.mark.parametrize("scorer", ["celery", "embedded"])
@pytest.mark.parametrize("exhausted", ["memory", "time"])
def test_a_file_that_exhausts_a_worker_fails_and_the_queue_goes_on(
    site, redis, mailbox, slow, scorer, exhausted
):
    site.environment |= {
        "REDIS_URL": redis.url if scorer == "celery" else "",
        "SIS_LEASE_SECONDS": "1",
    }
    if exhausted == "memory":
        site.environment |= {"SIS_SCORING_MEGABYTES": "500"}
        token, content = open_site(site), gzip.compress(b" " * 10**7) * 50
    else:
        token = open_site(site, slow[0], SIS_SCORING_SECONDS="2")
        content = as_json(json.loads(slow[0])["annotations"] * 5)
        mailbox.delay = 3  # the limit must not cut the mail off
    site.command(
        "createsuperuser", "--no-input", "--username", "olga", "--email", "olga@example.org"
    )
    if scorer == "celery":
        start_celery(site)

    assert_settled(site, token, [site.upload(token, content)], "failed")

    assert mailbox.link_for("olga@example.org", "challenges/mice")
    assert site.outcome(token, site.upload(token, b"[]"))["status"] == "scored"


def test_pages_answer_while_every_upload_thread_waits_for_a_slow_sender(site):
    token = open_site(site)
    head = b"POST /api/v1/challenges/mice/phases/test/submissions HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Authorization: {token['Authorization']}\r\nContent-Length: 99999\r\n".encode()
    head += b"Content-Type: multipart/form-data; boundary=b\r\n\r\n"
    form = b"POST /accounts/login/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    form += b"Content-Type: application/x-www-form-urlencoded\r\n"
    form += b"Cookie: csrftoken=" + b"a" * 32 + b"\r\n\r\n"

    with ThreadPoolExecutor(1) as pool, ExitStack() as senders:
        for _ in range(60):
            for start in (head, form):
                sender = senders.enter_context(socket.create_connection(("127.0.0.1", site.port)))
                sender.sendall(start)

        assert site.http.get("/challenges/mice/phases/test/leaderboard/").status_code == 200
        behind_them = pool.submit(site.upload, token, RESULTS)
        time.sleep(2)
        released = datetime.now(UTC)

    assert_settled(site, token, [behind_them.result()])
    arrival = site.submission(token, behind_them.result().json()["id"])["arrived_at"]
    assert datetime.fromisoformat(arrival) < released  # the wait was ours, and does not count
