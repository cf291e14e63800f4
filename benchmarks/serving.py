"""The site under load, as real processes on loopback. The load comes from the same machine."""

import gzip
import io
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.measuring import ROOT, Targets, duration, print_table, python, race, seconds
from benchmarks.peers import with_trackeval
from benchmarks.scenes import SHAPES, Scene, write_scene
from tests.services import Postgres, Redis, eventually, start_download
from tests.sites import Site

SETUPS = {"Celery": "PostgreSQL, Redis and Celery", "embedded": "SQLite and the embedded worker"}
RUSH_LEADS = {"Celery": 12, "embedded": 16}
PHASE = "/challenges/mice/phases/test"
PAGE, API = f"{PHASE}/leaderboard/", f"/api/v1{PHASE}/leaderboard"
Figures = dict[str, str]


def run(parts: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scene = write_scene(SHAPES["challenge"], seed, Path(folder))
        rows: dict[str, Figures] = {}
        for part in parts:
            for setup, title in SETUPS.items():
                print(f"Timing {part}, {setup} ...", file=sys.stderr)
                with running_site(setup, scene) as site:
                    for work, figure in MEASURES[part](site, scene, targets, setup).items():
                        rows.setdefault(work, {"Work": work})[title] = figure
    print_table("The site", list(rows.values()))


@contextmanager
def running_site(setup: str, scene: Scene, **challenge: str) -> Iterator[Any]:
    """Idle, and warm from one scored submission."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(io.StringIO()))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        services = {}
        if setup == "Celery":
            services["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
            services["REDIS_URL"] = stack.enter_context(Redis()).url
        site = stack.enter_context(Site(folder, **services))
        site.import_bundle(truth=scene.truth.read_bytes(), **challenge)
        site.serve()
        if services:
            site.celery("worker")
            site.celery("beat")
        token = site.token("first")
        site.outcome(token, site.upload(token, scene.submission.read_bytes()))
        site.entries()
        yield site


def populate(site: Any, teams: int, submissions_each: int = 0) -> list[str]:
    line = [sys.executable, "-m", "benchmarks.populate", str(teams), str(submissions_each)]
    return subprocess.check_output(line, cwd=ROOT, env=site.environment, text=True).split()


def request(site: Any, path: str, body: list[bytes] | None = None, **headers: str) -> bytes:
    """With the leanest client there is, since it shares the cores with the site."""
    connection = HTTPConnection("127.0.0.1", site.port, timeout=300)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    if response.status >= 300:
        raise SystemExit(f"{path} answered {response.status}: {answer[:200]!r}")
    return answer


def upload(site: Any, token: str, *content: bytes, phase: str = PHASE) -> None:
    head = b'--boundary\r\nContent-Disposition: form-data; name="file"; filename="a.json"\r\n\r\n'
    body = [head, *content, b"\r\n--boundary--\r\n"]
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "multipart/form-data; boundary=boundary",
        "Content-Length": str(sum(map(len, body))),
    }
    request(site, f"/api/v1{phase}/submissions", body, **headers)


def _trackeval(scene: Scene) -> None:
    python("-m", with_trackeval.__name__, "json", scene.peer_folder)


@contextmanager
def _visitors(site: Any) -> Iterator[list[float]]:
    """Ten a second, who do not wait for one another. Their times are in the list afterwards."""
    finished, visits, times = threading.Event(), [], list[float]()

    def browse() -> None:
        while not finished.wait(0.1):
            visits.append(pool.submit(seconds, partial(request, site, PAGE)))

    with ThreadPoolExecutor(301) as pool:
        browsing = pool.submit(browse)
        try:
            yield times
        finally:
            finished.set()
            browsing.result()
    times += [visit.result() for visit in visits]


def _95th_percentile(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _deadline(site: Any, scene: Scene, targets: Targets, setup: str) -> Figures:
    content, tokens = scene.submission.read_bytes(), populate(site, 50)

    def rush() -> None:
        with ThreadPoolExecutor(200) as pool:  # blanks make each file new to its team
            list(
                pool.map(
                    lambda n: upload(site, tokens[n % 50], content, b" " * (n + 1)), range(200)
                )
            )
        count = "SELECT count(*) FROM challenges_submission WHERE status = 'scored'"
        while site.query(count) != [(201,)] and time.monotonic() < give_up:
            time.sleep(0.2)

    give_up, before = time.monotonic() + 600, _cpu_by_role(site)
    with _visitors(site) as page_times:
        rate = 200 / seconds(rush)
    web, workers = (_cpu_by_role(site) - before) / 200
    with ThreadPoolExecutor(2) as pool:
        peer_rate = 8 / seconds(lambda: list(pool.map(_trackeval, [scene] * 8)))
    slow_page = _95th_percentile(page_times)
    targets.at_least(
        f"200 uploads, {setup}: rate against TrackEval on both cores",
        rate / peer_rate,
        RUSH_LEADS[setup],
    )
    targets.at_most(f"Pages meanwhile, {setup}: 95th percentile", 1000 * slow_page, 100, " ms")
    targets.at_most(f"CPU for each upload, {setup}", 1000 * (web + workers), 110, " ms")
    return {
        "200 uploads at once, until all are scored": f"{200 / rate:.1f} s, {rate:.1f} a second",
        "CPU for each in the web processes, with the pages": duration(web),
        "CPU for each in the workers": duration(workers),
        "TrackEval processes on both cores": f"{peer_rate:.2f} a second",
        "The leaderboard page meanwhile: 95th percentile": duration(slow_page),
        "The leaderboard page meanwhile: slowest": duration(max(page_times)),
    }


def _downloads(site: Any, scene: Scene, targets: Targets, setup: str) -> Figures:
    """100 clients read 200 kB a second each, and 100 read nothing."""
    files, offered = {"a.bin": os.urandom(10**8)}, [{"title": "Recordings", "file": "a.bin"}]
    site.import_bundle(slug="large", files=files, downloads=offered)
    [(number,)] = site.query("SELECT id FROM challenges_download")
    path = f"/challenges/large/downloads/{number}/"
    before = _web_megabytes(site)
    with ExitStack() as stack, _visitors(site) as page_times:
        clients = [stack.enter_context(start_download(site.url + path)) for _ in range(200)]
        for _ in range(150):
            time.sleep(0.1)
            if not all(client.read(20_000) for client in clients[::2]):
                raise SystemExit("A slow download was cut off.")
        growth = _web_megabytes(site) - before
        one_more = seconds(partial(request, site, path))
    slow_page = _95th_percentile(page_times)
    targets.at_most(
        f"Pages during 200 downloads, {setup}: 95th percentile", 1000 * slow_page, 500, " ms"
    )
    return {
        "The page during 200 slow or stalled downloads: 95th percentile": duration(slow_page),
        "The page during those downloads: slowest": duration(max(page_times)),
        "One more download of 100 MB meanwhile": duration(one_more),
        "Growth of the web processes during those downloads": f"{growth:.0f} MB",
    }


def _leaderboard(site: Any, scene: Scene, targets: Targets, setup: str) -> Figures:
    reads = {"page": partial(request, site, PAGE), "API": partial(request, site, API)}
    times = []
    for more_teams in (100, 900):
        tokens = populate(site, more_teams, 100)
        eventually(partial(is_settled, site), 120)
        times.append(race(reads))
    small, large = times

    def after_a_change(token: str) -> float:
        """The first read after a new result finds nothing in the cache."""
        headers = {"Authorization": f"Bearer {token}"}
        site.outcome(headers, site.upload(headers, b"[]"))
        return seconds(reads["page"])

    uncached = statistics.median(map(after_a_change, tokens[:15]))
    figures = {}
    for name in reads:
        targets.at_most(f"Leaderboard {name}, {setup}: 1,000 teams", 1000 * large[name], 50, " ms")
        targets.at_most(
            f"Leaderboard {name}, {setup}: against 100 teams", large[name] / small[name], 2
        )
        figures[f"Leaderboard {name}: 100 teams, and 1,000"] = (
            f"{duration(small[name])}, {duration(large[name])}"
        )
    return figures | {"The page at 1,000 teams, first read after a new result": duration(uncached)}


def is_settled(site: Any) -> bool:
    """Whether the workers have rebuilt the entries, and computed their intervals."""
    due = "SELECT id FROM challenges_phase WHERE checked_at IS NULL OR resampled != revision"
    return not site.query(due)


def web_processes(site: Any) -> list[Any]:
    children = psutil.Process(site.server.pid).children()
    return [child for child in children if "embedded_worker" not in child.cmdline()]


def cpu_seconds(processes: list[Any]) -> float:
    return float(sum(sum(one.cpu_times()[:2]) for one in processes))


def all_processes(site: Any) -> list[Any]:
    """Those of the site itself, without its database and Redis."""
    parents = [psutil.Process(one.pid) for one in site.processes]
    return [one for parent in parents for one in (parent, *parent.children(recursive=True))]


def _cpu_by_role(site: Any) -> Any:
    web = cpu_seconds(web_processes(site))
    return np.array([web, cpu_seconds(all_processes(site)) - web])


def _web_megabytes(site: Any) -> float:
    return float(sum(process.memory_info().rss for process in web_processes(site)) / 1e6)


def _memory(site: Any, scene: Scene, targets: Targets, setup: str) -> Figures:
    [token] = populate(site, 1)
    before = peak = _web_megabytes(site)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(upload, site, token, b"[]", *[b" " * 10**6] * 500)
        while not sending.done():
            peak = max(peak, _web_megabytes(site))
            time.sleep(0.01)
        sending.result()
    targets.at_most(
        f"Growth of the web processes in a 500 MB upload, {setup}", peak - before, 25, " MB"
    )
    return {"Growth of the web processes during a 500 MB upload": f"{peak - before:.0f} MB"}


def _recovery(site: Any, scene: Scene, targets: Targets, setup: str) -> Figures:
    token = site.token("second")
    response = site.upload(token, gzip.compress(b"[]") + gzip.compress(b" " * 10**7) * 40)
    eventually(lambda: site.submission(token, response.json()["id"])["status"] == "running")
    parent = site.processes[1] if setup == "Celery" else site.server
    for child in psutil.Process(parent.pid).children():
        if setup == "Celery" or "embedded_worker" in child.cmdline():
            child.kill()
    taken = seconds(partial(site.outcome, token, response))
    targets.at_most(f"Scored again after SIGKILL, {setup}", taken, 30, " s")
    return {"From SIGKILL of a scoring process to the score": f"{taken:.0f} s"}


MEASURES = {
    "recovery": _recovery,
    "deadline": _deadline,
    "downloads": _downloads,
    "leaderboard": _leaderboard,
    "memory": _memory,
}
PARTS = list(MEASURES)
