"""The baselines on sequences that they have not seen, through their command."""

import csv
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import evaluator
from benchmarks import real_mice
from benchmarks.cases import reference_data
from benchmarks.measuring import ROOT, Targets, print_table, python, seconds
from evaluator.protocols import TRACKING
from recordings import Dataset
from recordings.simulation import simulate_dataset

PARTS = ["classic", "emilmed"]
VIDEOS = {
    "one-mouse.mp4": (1, 0.99, 150),
    "eight-zebrafish.avi": (8, 0.95, 0),
    "three-flies.mp4": (3, 0.95, 0),
}
TRIES = (
    "bytetrack.buffer=10,20,30,60,90",
    "bytetrack.match=0.7,0.8,0.9,0.95",
    "identities.jump=0.25,0.5,1,2,4",
)
WEIGHTS = ROOT / "weights/benchmark"  # kept, since training takes most of the time
FRAMES = 200


def run(parts: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        simulated, real = Path(name, "simulated"), Path(name, "real")
        simulate_dataset(simulated, {"val": 5}, FRAMES, seed)
        rows: list[dict[str, str]] = []
        warm_up = "run", "classic", simulated, "--sequences=1", f"--out={name}/a.json"
        python("-m", "baseline", *warm_up)
        runs = {"simulated": measure(rows, "classic", simulated, "classic")}
        measure(rows, "classic on events alone", simulated, "classic", "--without=background")
        simulate_dataset(second := Path(name, "another seed"), {"val": 5}, FRAMES, seed + 1000)
        runs["another seed"] = measure(rows, "classic", second, "classic")
        data = reference_data()
        real_mice.write_dataset(data / "mousesis-real", real, [2, 3, 4, 5, 6], FRAMES, seed)
        runs["real mice"] = measure(rows, "classic", real, "classic")
        _real_videos(data / "animal-videos", Path(name), targets)
        for data_name, (hota, rate) in runs.items():
            targets.at_least(
                f"classic, {data_name}: HOTA", hota, 0.74 if data_name == "real mice" else 0.7, ""
            )
            targets.at_least(f"classic, {data_name}: speed", rate, 60, " frames/s")
        tuning = "tune", "classic", simulated, f"--out={name}/a.yaml", "--try", *TRIES
        plain_runs = (
            seconds(partial(python, "-m", "baseline", *tuning))
            * runs["simulated"][1]
            / (5 * FRAMES)
        )
        targets.at_most("tune, 100 settings", plain_runs, 10, " plain runs")
        ablations: list[tuple[object, ...]] = [("classic", simulated)]
        if "emilmed" in parts:
            options = "--small", "--weights", str(trained_emilmed(Path(name, "train")))
            hota, _ = measure(rows, "emilmed --small", simulated, "emilmed", *options)
            targets.at_least(
                "emilmed --small, simulated: HOTA against classic's", hota, runs["simulated"][0], ""
            )
            simulate_dataset(Path(name, "short"), {"val": 2}, 30, seed + 1, animals=4)
            ablations.append(("emilmed", Path(name, "short"), *options))
        print_table("Baselines", rows)
        for words in ablations:
            print("", python("-m", "baseline", "ablate", *words), sep="\n", flush=True)


def measure(
    rows: list[dict[str, str]], label: str, dataset: Path, preset: str, *options: str
) -> tuple[float, float]:
    out = dataset / "results.json"
    taken = seconds(
        partial(python, "-m", "baseline", "run", preset, dataset, "--out", out, *options)
    )
    rate = sum(map(len, Dataset(dataset))) / taken
    scores = evaluator.evaluate(dataset / "val_annotations.json", out).combined
    rows.append(
        {"Preset": label, "Sequences": dataset.name}
        | {name: f"{scores[name]:.3f}" for name in TRACKING.headline}
        | {"Frames a second": f"{rate:.1f}"}
    )
    return scores["HOTA"], rate


def _real_videos(folder: Path, scratch: Path, targets: Targets) -> None:
    rows, table = [], scratch / "tracks.csv"
    for name, (animals, share, speed) in VIDEOS.items():
        words = "run", "classic", folder / name, f"--out={scratch}/a.json", f"--csv={table}"
        taken = seconds(partial(python, "-m", "baseline", *words))
        length = len(Dataset(folder / name, takes_clips=True).recordings[0])
        masks = list(csv.DictReader(table.read_text().splitlines()))
        counts = list(Counter(one["frame"] for one in masks).values())
        full = counts.count(animals) / length
        targets.at_least(f"classic, {name}: frames with every animal", full, share, "")
        if speed:
            targets.at_least(f"classic, {name}: speed", length / taken, speed, " frames/s")
        rows.append(
            {"Video": name, "Tracks": str(len({one["id"] for one in masks}))}
            | {
                "Frames with every animal": f"{full:.1%}",
                "Frames a second": f"{length / taken:.0f}",
            }
        )
    print_table("Real videos", rows)


def trained_emilmed(folder: Path) -> Path:
    """Many short sequences teach the most, but reconstructions need some history."""
    for stage, file, sequences, frames, seed, minutes in (
        ("yolo_frame", "yolo_frame.pt", 500, 2, 1, 40),
        ("sam", "sam.safetensors", 500, 2, 1, 26),
        ("yolo_e2vid", "yolo_e2vid.pt", 20, 45, 2, 12),
    ):
        if not (WEIGHTS / file).is_file():
            if not (dataset := folder / str(seed)).exists():
                simulate_dataset(dataset, {"train": sequences}, frames, seed)
            options = "--small", f"--only={stage}", f"--minutes={minutes}", f"--out={WEIGHTS}"
            python("-m", "baseline", "train", "emilmed", dataset, *options, OMP_NUM_THREADS="1")
    return WEIGHTS
