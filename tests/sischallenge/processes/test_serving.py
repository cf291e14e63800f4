"""`serve` and Celery, as real processes."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.services import eventually
from tests.support import as_json, small_submission

pytestmark = pytest.mark.full

RESULTS = as_json(small_submission())


def embedded_workers(server):
    children = psutil.Process(server.pid).children()
    return [child for child in children if "embedded_worker" in child.cmdline()]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_embedded_worker_is_replaced_and_ends_with_the_server(site):
    site.import_bundle()
    server, token = site.serve(), site.token("alice")
    [first] = eventually(lambda: embedded_workers(server))

    first.kill()

    assert site.outcome(token, site.upload(token, RESULTS))["status"] == "scored"
    [second] = embedded_workers(server)
    server.stop()
    eventually(lambda: has_ended(second))


def test_celery_scores_and_the_sweep_makes_up_for_a_lost_message(site_on_each_database, redis):
    site = site_on_each_database
    site.environment["REDIS_URL"] = redis.url
    site.import_bundle()
    server, token = site.serve(), site.token("alice")

    redis.stop()
    unannounced = site.upload(token, RESULTS)
    redis.start()
    site.celery("worker")
    beat = site.celery("beat")

    assert site.outcome(token, unannounced)["status"] == "scored"
    beat.stop()
    assert site.outcome(token, site.upload(token, b"[]"))["status"] == "scored"
    assert embedded_workers(server) == []
    assert site.entries()[0]["scores"]["HOTA"] > 0.5


def test_concurrent_uploads_cannot_exceed_a_limit(site_on_each_database):
    site = site_on_each_database
    site.import_bundle(phase={"daily_limit": 3})
    site.serve()
    token = site.token("alice")

    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(lambda n: site.upload(token, RESULTS + b" " * n), range(12)))

    assert sorted(response.status_code for response in responses) == [202] * 3 + [429] * 9
    eventually(site.entries)
    assert [entry["team"] for entry in site.entries()] == ["alice"]


@pytest.fixture(scope="module")
def served(shared_site):
    shared_site.import_bundle()
    shared_site.serve()
    return shared_site


def test_a_large_upload_without_a_token_still_gets_its_answer(served):
    assert [served.upload({}, b" " * 30_000_000).status_code for _ in range(3)] == [401] * 3


def test_it_listens_on_loopback_only_and_refuses_bodies_it_cannot_bound(served):
    server = psutil.Process(served.server.pid)

    assert {one.laddr.ip for one in server.net_connections() if one.status == "LISTEN"} == {
        "127.0.0.1"
    }
    assert served.http.post("/api/v1/me", content=iter([b"no length"])).status_code == 411
    assert served.http.post("/accounts/login/", content=b" " * 2**21).status_code == 403
    assert "URLconf" not in served.http.get("/nothing").text  # as it would with DEBUG
