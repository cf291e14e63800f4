"""The site with 300 simulated videos in 40 classes, 100 teams and 1,000 submissions."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import Targets, duration, print_table, seconds
from benchmarks.serving import API, PAGE, populate, request, running_site
from benchmarks.video_ap import write_scenes
from tests.services import eventually

PARTS = ["many-videos"]
READS = 7


def run(_: list[str], seed: int, targets: Targets) -> None:
    rows: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        [scene] = write_scenes(seed, Path(folder), 300)
        for protocol in ("youtube-vis", "standard"):
            with running_site("embedded", scene, protocol=protocol) as site:
                for work, figure in _measure(site, protocol, targets).items():
                    rows.setdefault(work, {"Work": work})[protocol] = figure
    print_table("The site with 300 videos: the median read, and the slowest", list(rows.values()))


def _measure(site: Any, protocol: str, targets: Targets) -> dict[str, str]:
    own = {"Authorization": f"Bearer {populate(site, 100, 10)[0]}"}
    ready = seconds(lambda: eventually(lambda: b"being worked out" not in request(site, PAGE), 120))
    [entry, *_] = re.findall(r"entries/\w+/", request(site, PAGE).decode())
    [newest, *_] = json.loads(request(site, "/api/v1/submissions", None, **own))
    paths = {
        "Leaderboard page": PAGE,
        "Leaderboard API": API,
        "A class's leaderboard": f"{PAGE}?class=class1",
        "An entry's details": PAGE + entry,
        "A team's submissions, by the API": "/api/v1/submissions",
        "One submission, by the API": f"/api/v1/submissions/{newest['id']}",
    }
    figures = {}
    for work, path in paths.items():
        times = sorted(seconds(partial(request, site, path, None, **own)) for _ in range(READS))
        targets.at_most(f"300 videos, {protocol}: {work}", 1000 * times[-1], 300, " ms")
        figures[work] = f"{duration(times[READS // 2])}, {duration(times[-1])}"
    [(size,)] = site.query("SELECT max(length(tallies) + length(totals)) FROM challenges_result")
    targets.at_most(f"300 videos, {protocol}: a stored result", size / 1000, 500, " kB")
    return figures | {
        "A stored result": f"{size / 1000:.0f} kB",
        "Until a worker has the intervals of all 100 entries": duration(ready),
    }
