"""Every format and protocol through every interface, beside the peers."""

import ast
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import evaluator
from benchmarks import serving
from benchmarks.cases import CASES, Case
from benchmarks.measuring import Taken, Targets, median, once, print_table, python, timed
from benchmarks.scenes import SHAPES, write_scene

PARTS = list(CASES)
UPLOADS = 4  # the first is not counted: for it, the worker reads the labels
SIS = "import sys; from sischallenge.client.cli import main; sys.exit(main())"
PYTHON, COMMAND, UPLOAD = "Python", "Command", "Upload"
LEAD = 2  # over the fastest peer, but for these:
LEADS = {
    ("JSON, challenge", PYTHON): 3,
    ("JSON, shattered", PYTHON): 3,
    ("JSON, crowd", PYTHON): 3,
    ("JSON, 300 videos", PYTHON): 10,
    ("JSON, 300 videos", COMMAND): 4,
    ("PNG, DAVIS", COMMAND): 8,
    ("Boxes, MOT17", COMMAND): 3,
}
MOST_SECONDS = {
    ("JSON, 300 videos", "youtube-vis", COMMAND): 1,
    ("PNG, DAVIS", "davis-unsupervised", COMMAND): 5,
    ("Events, 10,000,000", "events", PYTHON): 0.5,
}


def run(parts: list[str], seed: int, targets: Targets) -> None:
    ours: list[dict[str, str]] = []
    theirs = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serving.running_site("embedded", write_scene(SHAPES["tiny"], seed, folder)) as site:
            tokens = serving.populate(site, UPLOADS)
            for part in parts:
                (folder / part).mkdir()
                for case in CASES[part](folder / part, seed):
                    print(f"Timing {case.title}, {case.protocol} ...", file=sys.stderr)
                    slug = f"case-{len(ours)}"
                    _import(site, slug, case, folder)
                    times = timed(_ways(case, site, slug, tokens[0], folder) | _peers(case))
                    content = _one_file(case.submission, folder).read_bytes()
                    times[UPLOAD] = _until_ranked(site, slug, content, tokens)
                    head = {"Input": case.title, "Protocol": f"`{case.protocol}`"}
                    ours.append(head | _row(case, times, targets))
                    theirs += [head | _row_of_peer(name, times) for name in case.peers]
    print_table("Every interface: wall time / CPU time", ours)
    if theirs:
        print_table("The peers: wall time / CPU time", theirs)


def _ways(
    case: Case, site: Any, slug: str, token: str, scratch: Path
) -> dict[str, Callable[[], object]]:
    truth = evaluator.load_ground_truth(case.truth)
    # As a user would call it: with no option, JSON is scored under both of MouseSIS's protocols.
    option = [f"--protocol={case.protocol}"] * (case.protocol != truth.manifest.protocol)
    command = partial(python, "-m", "evaluator", case.truth, case.submission, *option)
    check = "-c", SIS, "check", case.submission, f"--challenge={slug}"
    return {
        PYTHON: partial(evaluator.evaluate, truth, case.submission, case.protocol),
        COMMAND: command,
        "`sis check`": partial(python, *check, SIS_URL=site.url, SIS_TOKEN=token),
        "Diagnosis": partial(command, "--report", scratch / "report.html"),
    }


def _peers(case: Case) -> dict[str, Callable[[], object]]:
    report = evaluator.evaluate(case.truth, case.submission, case.protocol)
    metric = report.columns.ranked_by
    by_class = [scores["combined"][metric] for scores in report.classes.values()]

    def process(name: str) -> None:
        peer = case.peers[name]
        found = ast.literal_eval(python(*peer.arguments).splitlines()[-1])
        expected = by_class if isinstance(found, list) else report.combined[metric]
        if not np.allclose(found, expected, rtol=0, atol=peer.tolerance):
            raise SystemExit(f"On {case.title}, {name} gives {found}, and we give {expected}.")

    processes = {name: partial(process, name) for name in case.peers}
    loaded = {f"{name}, loaded": peer.load() for name, peer in case.peers.items() if peer.load}
    return {**processes, **loaded}


def _one_file(path: Path, scratch: Path) -> Path:
    return (
        Path(shutil.make_archive(str(scratch / "packed"), "zip", path)) if path.is_dir() else path
    )


def _import(site: Any, slug: str, case: Case, scratch: Path) -> None:
    labels = _one_file(case.truth, scratch)
    files, phase = {labels.name: labels.read_bytes()}, {"ground_truth": labels.name}
    site.import_bundle(slug=slug, protocol=case.protocol, files=files, phase=phase)


def _until_ranked(site: Any, slug: str, content: bytes, tokens: list[str]) -> Taken:
    """From the first byte until the leaderboard has changed. The CPU time is the site's."""
    phase, count = f"/challenges/{slug}/phases/test", "SELECT count(*) FROM challenges_entry"
    processes = serving.all_processes(site)

    def enter(token: str) -> None:
        before, give_up = site.query(count), time.monotonic() + 60
        serving.upload(site, token, content, phase=phase)
        while site.query(count) == before:
            if time.monotonic() > give_up:
                raise SystemExit("An upload did not reach the leaderboard.")
            time.sleep(0.005)
        serving.request(site, f"/api/v1{phase}/leaderboard")

    cpu = partial(serving.cpu_seconds, processes)
    return median([once(partial(enter, token), cpu) for token in tokens][1:])


def _row(case: Case, times: dict[str, Taken], targets: Targets) -> dict[str, str]:
    """Python races the peers that have loaded the labels, and the others race whole processes."""
    row = {}
    for way in (PYTHON, COMMAND, "`sis check`", UPLOAD, "Diagnosis"):
        names = [f"{name}, loaded" if way == PYTHON else name for name in case.peers]
        row[way] = str(times[way])
        if rivals := [times[name].wall for name in names if name in times]:
            lead = min(rivals) / times[way].wall
            row[way] += f" (**{lead:.1f}x**)"
            if way in (PYTHON, COMMAND):
                target = LEADS.get((case.title, way), LEAD)
                targets.at_least(f"{case.title}, {way}: against the fastest peer", lead, target)
        if most := MOST_SECONDS.get((case.title, case.protocol, way)):
            targets.at_most(f"{case.title}, {case.protocol}, {way}", times[way].wall, most, " s")
    return row


def _row_of_peer(name: str, times: dict[str, Taken]) -> dict[str, str]:
    loaded = times.get(f"{name}, loaded", "")
    return {"Peer": name, "Labels loaded": str(loaded), "Whole process": str(times[name])}
