"""The site with 300 simulated videos in 40 classes, 100 teams and 1,000 submissions."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import Targets, duration, once, print_table, seconds
from benchmarks.serving import (
    API,
    PAGE,
    cpu_seconds,
    is_settled,
    populate,
    request,
    running_site,
    web_processes,
)
from benchmarks.video_scenes import write_scenes
from tests.services import eventually

PARTS = ["many-videos"]
READS = 7
SIGN_IN = """from django.test import Client
from sischallenge.accounts.models import User
(client := Client()).force_login(User.objects.get(username="{}"))
print(client.session.session_key)"""


def run(_: list[str], seed: int, targets: Targets) -> None:
    rows: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        [scene] = write_scenes(seed, Path(folder), 300)
        for protocol in ("youtube-vis", "standard"):
            with running_site("embedded", scene, protocol=protocol) as site:
                for work, figure in _measure(site, protocol, targets).items():
                    rows.setdefault(work, {"Work": work})[protocol] = figure
    print_table(
        "The site with 300 videos: CPU time, median and worst",
        list(rows.values()),
    )


def _measure(site: Any, protocol: str, targets: Targets) -> dict[str, str]:
    own = {"Authorization": f"Bearer {populate(site, 100, 10)[0]}"}
    own["Cookie"] = f"sessionid={_session(site, 'simulated-1')}"
    ready = seconds(lambda: eventually(partial(is_settled, site), 600))
    [entry, *_] = re.findall(r"entries/\w+/", request(site, PAGE).decode())
    [newest, *_] = json.loads(request(site, "/api/v1/submissions", None, **own))
    paths = {
        "Leaderboard page": PAGE,
        "Leaderboard API": API,
        "A class's leaderboard": f"{PAGE}?class=class1",
        "The chart of records": f"{PAGE}records.svg",
        "An entry's details": PAGE + entry,
        "A team's submissions": "/challenges/mice/submissions/",
        "The same by the API": "/api/v1/submissions",
        "One submission": f"/submissions/{newest['id']}/",
        "One submission by the API": f"/api/v1/submissions/{newest['id']}",
    }
    figures, web = {}, web_processes(site)
    for work, path in paths.items():
        read = partial(request, site, path, None, **own)
        times = sorted(once(read, partial(cpu_seconds, web)).cpu for _ in range(READS))
        targets.at_most(f"300 videos, {protocol}: {work}", 1000 * times[-1], 300, " ms")
        figures[work] = f"{duration(times[READS // 2])}, {duration(times[-1])}"
    [(size,)] = site.query(
        "SELECT max(length(packed_tallies) + length(totals)) FROM challenges_result"
    )
    peak = max(map(_peak_megabytes, web))
    targets.at_most(f"300 videos, {protocol}: a stored result", size / 1000, 500, " kB")
    targets.at_most(f"300 videos, {protocol}: a web process", peak, 200, " MB")
    return figures | {
        "Peak memory of a web process": f"{peak:.0f} MB",
        "A stored result": f"{size / 1000:.0f} kB",
        "Until a worker has the intervals of all 100 entries": duration(ready),
    }


def _session(site: Any, name: str) -> str:
    return str(site.command("shell", "--no-imports", "--command", SIGN_IN.format(name))).strip()


def _peak_megabytes(process: Any) -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6
