"""Boxes: the real MOT17 beside motrics and TrackEval, and a simulated crowd of MOT20's size."""

import os
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

import evaluator
from benchmarks.measuring import Targets, duration, peak_megabytes, print_table, python, race
from benchmarks.peers import with_boxes

PARTS = ["boxes"]
PEOPLE, STAY, FRAMES = 200, 600, 9000  # in each frame; frames for each; frames


def run(_: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), Path(os.environ["SIS_REFERENCE_DATA"], "mot17")
        real = folder / "labels", folder / "mpntrack"
        for side in real:
            zipfile.ZipFile(data / f"{side.name}.zip").extractall(side)
        tenth, whole = (write_crowd(folder / str(n), n, seed) for n in (FRAMES // 10, FRAMES))
        inputs = {"MOT17, MPNTrack": real, "A tenth of the crowd": tenth, "The crowd": whole}
        times = {title: _race(sides, sides != whole) for title, sides in inputs.items()}
        peak = peak_megabytes("-m", "evaluator", *whole)
    rows = [
        {"Input": title}
        | {name: duration(one[name]) if name in one else "" for name in times["MOT17, MPNTrack"]}
        for title, one in times.items()
    ]
    print_table(f"Boxes: whole process. The crowd takes {peak:.0f} MB", rows)
    mot17, few, many = times.values()
    targets.at_least("MOT17: against motrics", mot17["motrics"] / mot17["evaluator"], 3)
    targets.at_most("The crowd against a tenth of it", many["evaluator"] / few["evaluator"], 12)


def _race(sides: tuple[Path, Path], with_peers: bool) -> dict[str, float]:
    names = ["motrics", "TrackEval"] * with_peers
    peers = {name: partial(python, "-m", with_boxes.__name__, name, *sides) for name in names}
    hota = evaluator.evaluate(*sides).combined["HOTA"]
    if wrong := [name for name, peer in peers.items() if abs(float(peer()) - hota) > 1e-9]:
        raise SystemExit(f"{wrong[0]} gives another HOTA.")
    return race({"evaluator": partial(python, "-m", "evaluator", *sides), **peers})


def write_crowd(folder: Path, length: int, seed: int) -> tuple[Path, Path]:
    """People drift over 1920x1080. The tracker is noisy, misses a tenth, and loses identities."""
    random = np.random.default_rng(seed)
    frames, slots = np.divmod(np.arange(length * PEOPLE), PEOPLE)
    turns, ages = np.divmod(frames + random.integers(0, STAY, PEOPLE)[slots], STAY)
    ids = turns * PEOPLE + slots
    starts, speeds, sizes = (
        random.uniform(low, high, (ids.max() + 1, 2))[ids]
        for low, high in np.array(
            [[0, 0, 1850, 930], [-0.5, -0.5, 0.5, 0.5], [45, 110, 75, 170]]
        ).reshape(3, 2, 2)
    )
    boxes = np.column_stack([starts + speeds * ages[:, None], sizes]).round()
    is_person = slots >= 5  # the others are distractors
    labels = [frames + 1, ids + 1, *boxes.T, is_person, np.where(is_person, 1, 7)]
    found = boxes + random.normal(0, 4, boxes.shape)
    results = np.column_stack([frames + 1, 3 * ids + ages * 3 // STAY, found])
    (sequence := folder / "labels/crowd/gt").mkdir(parents=True)
    (sequence.parent / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={length}\n")
    np.savetxt(sequence / "gt.txt", np.column_stack(labels), "%d," * 8 + "1")
    (folder / "results").mkdir()
    line = "%d,%d" + ",%.3f" * 4 + ",1,-1,-1,-1"
    np.savetxt(folder / "results/crowd.txt", results[random.random(len(results)) > 0.1], line)
    return folder / "labels", folder / "results"
