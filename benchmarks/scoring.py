"""The evaluator, through each of its interfaces, beside TrackEval and the motrics assembly."""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import evaluator
from benchmarks.measuring import (
    Targets,
    duration,
    on_one_core,
    peak_megabytes,
    print_table,
    python,
    race,
    seconds,
)
from benchmarks.peers import with_motrics, with_trackeval
from benchmarks.scenes import SHAPES, Scene, write_scene

INPUTS = [*SHAPES, "kitti"]
PEERS = {"motrics": with_motrics, "TrackEval": with_trackeval}
Times = dict[str, dict[str, float]]  # by input, then by contestant


def run(names: list[str], seed: int, targets: Targets) -> None:
    loaded: Times = {}
    whole: Times = {}
    labels = {}
    for name, scene in _scenes(names, seed):
        labels[name] = f"{name} ({_megabytes(scene.submission):.3g} MB)"
        loaded[name], whole[name] = _time_loaded(name, scene), _time_processes(name, scene)
        if name == "challenge":
            with tempfile.TemporaryDirectory() as cache:
                command = partial(python, "-m", "evaluator", scene.truth, scene.submission)
                first = seconds(partial(command, NUMBA_CACHE_DIR=cache))
            targets.at_most("First run, with compilation", first, 20, " s")
        if name == "long":
            peak = peak_megabytes("-m", "evaluator", scene.truth, scene.submission)
            allowed = 300 + 4 * (_megabytes(scene.truth) + _megabytes(scene.submission))
            targets.at_most("Long: peak memory of the process", peak, round(allowed), " MB")
    _print("Ground truth loaded, file to full report", loaded, labels)
    _print("Whole process", whole, labels)
    _compare_with_targets(loaded, whole, targets)


def _scenes(names: list[str], seed: int) -> Iterator[tuple[str, Scene]]:
    for name in names:
        print(f"Timing {name} ...", file=sys.stderr)
        if name in SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                yield name, write_scene(SHAPES[name], seed, Path(folder))
        elif data := os.environ.get("SIS_REFERENCE_DATA"):
            kitti = Path(data, "kitti-mots").resolve()
            yield name, Scene(kitti / "gt", kitti / "track_rcnn", kitti)
        else:
            print("Left out: KITTI MOTS needs SIS_REFERENCE_DATA.", file=sys.stderr)


def _time_loaded(name: str, scene: Scene) -> dict[str, float]:
    truth = evaluator.load_ground_truth(scene.truth)

    def ours() -> list[float]:
        report = evaluator.evaluate(truth, scene.submission)
        return [scores["combined"]["HOTA"] for scores in report.classes.values()]

    peers = {
        label: peer.load_kitti(scene.peer_folder)
        if name == "kitti"
        else peer.load_json(scene.peer_folder, scene.submission)
        for label, peer in PEERS.items()
    }
    for label, scorer in peers.items():
        if not np.allclose(scorer(), ours(), rtol=0, atol=1e-9):
            raise SystemExit(f"On {name}, {label} gives HOTA {scorer()}, and we give {ours()}.")
    return race({"evaluator.evaluate": ours, "on one core": on_one_core()(ours), **peers})


def _time_processes(name: str, scene: Scene) -> dict[str, float]:
    files = scene.truth, scene.submission
    kind = "mots" if name == "kitti" else "json"
    return race({
        "python -m evaluator": partial(python, "-m", "evaluator", *files),
        "manage.py evaluate": partial(python, "manage.py", "evaluate", *files),
        **{
            label: partial(python, "-m", peer.__name__, kind, scene.peer_folder)
            for label, peer in PEERS.items()
        },
    })  # fmt: skip


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def _lead(times: dict[str, float], peer: str) -> float:
    return times[peer] / next(iter(times.values()))


def _print(title: str, times: Times, labels: dict[str, str]) -> None:
    rows = [
        {"Input": labels[name]}
        | {
            label: duration(value) + (f" ({_lead(row, label):.1f}x)" if label in PEERS else "")
            for label, value in row.items()
        }
        for name, row in times.items()
    ]
    print_table(title, rows)


def _compare_with_targets(loaded: Times, whole: Times, targets: Targets) -> None:
    for name, times in loaded.items():
        goal = 3 if name in ("challenge", "crowd", "shattered") else 2
        targets.at_least(f"Loaded, {name}: against motrics", _lead(times, "motrics"), goal)
    if "challenge" in loaded:
        lead = _lead(loaded["challenge"], "TrackEval")
        targets.at_least("Loaded, challenge: against TrackEval", lead, 15)
        lead = _lead(whole["challenge"], "TrackEval")
        targets.at_least("Whole process, challenge: against TrackEval", lead, 2)
    if {"challenge", "long"} <= loaded.keys():
        long, usual = (loaded[name]["evaluator.evaluate"] for name in ("long", "challenge"))
        targets.at_most("Loaded, long: time against the challenge shape", long / usual, 12)
