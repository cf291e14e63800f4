"""What the command costs before it does any work, and how it grows with its input."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PIL import Image

import evaluator
from benchmarks import video_scenes
from benchmarks.box_scenes import write_crowd
from benchmarks.cases import reference_data, unzipped
from benchmarks.event_scenes import write_events
from benchmarks.measuring import (
    Targets,
    duration,
    peak_megabytes,
    print_table,
    python,
    race,
    seconds,
)
from benchmarks.scenes import SHAPES, write_scene

PARTS = ["start", "growth"]
FEW = ("bike-packing", "blackswan", "dogs-jump")
NUMBA = "from evaluator.support.process import hurry; hurry(); import numba"


def run(parts: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        if "start" in parts:
            _start(Path(name), targets)
        if "growth" in parts:
            _growth(Path(name), seed, targets)


def _start(scratch: Path, targets: Targets) -> None:
    sides = reference_data() / "kitti-mots/gt", reference_data() / "kitti-mots/track_rcnn"
    command = partial(python, "-m", "evaluator", *sides)
    times = race({
        "The command": command,
        "Importing Numba": partial(python, "-c", NUMBA),
        "Reading the labels, and scoring": partial(evaluator.evaluate, *sides),
    })  # fmt: skip
    whole, *parts = times.values()
    times["The rest"] = whole - sum(parts)
    first = seconds(partial(command, NUMBA_CACHE_DIR=str(scratch / "kernels")))
    times["The first run, which compiles"] = first
    print_table("Start-up on KITTI", [{"Work": k, "Time": duration(v)} for k, v in times.items()])
    targets.at_most("Start-up beyond Numba's import", times["The rest"], 0.1, " s")
    targets.at_most("First run, with compilation", first, 20, " s")


def _growth(scratch: Path, seed: int, targets: Targets) -> None:
    rows = []
    for title, protocol, *inputs in _pairs(scratch, seed):
        lines = [["-m", "evaluator", *sides, f"--protocol={protocol}"] for sides in inputs]
        small, large = race({str(line): partial(python, *line) for line in lines}).values()
        peaks = [peak_megabytes(*line) for line in lines]
        rows.append({
            "Input": title,
            "Whole command": f"{duration(small)}, {duration(large)}",
            "Peak memory": ", ".join(f"{peak:,.0f} MB" for peak in peaks),
        })  # fmt: skip
        if protocol == "standard":
            allowed = 300 + 4 * sum(path.stat().st_size for path in inputs[1]) // 10**6
            targets.at_most(f"{title}: peak memory of the larger", peaks[1], allowed, " MB")
        targets.at_most(f"{title}: the larger against the smaller", large / small, 12)
    print_table("Growth", rows)


Sides = tuple[Path, Path]


def _pairs(folder: Path, seed: int) -> Iterator[tuple[str, str, Sides, Sides]]:
    usual, long = (write_scene(SHAPES[one], seed, folder / one) for one in ("challenge", "long"))
    yield "JSON: challenge, and long", "standard", usual.sides, long.sides
    few, many = video_scenes.write_scenes(seed, folder / "videos", 150, 1500)
    yield "JSON: 150 videos, and 1,500", "youtube-vis", few.sides, many.sides
    plain = _davis(folder / "plain", 1, None)
    yield (
        "PNG: three sequences, and ten times over",
        "davis",
        plain,
        _davis(folder / "ten", 10, None),
    )
    yield "PNG: the same at 480p, and at 4K", "davis", plain, _davis(folder / "4k", 1, (3840, 2160))
    some, all_ = (write_crowd(folder / f"boxes{count}", count, seed) for count in (900, 9000))
    yield "Boxes: 900 frames, and 9,000", "mot20", some, all_
    some, all_ = (write_events(folder / f"events{count}", count, seed) for count in (10**7, 10**8))
    yield "Events: 10 million, and 100 million", "events", some, all_


def _davis(folder: Path, repeats: int, size: tuple[int, int] | None) -> Sides:
    labels, results = (
        unzipped(f"davis-2017/{n}.zip", folder / n, FEW) for n in ("labels", "osvos")
    )
    for sequence in (*labels.iterdir(), *results.iterdir()):
        for number, path in enumerate(sorted(sequence.glob("*.png")) * repeats):
            with Image.open(path) as image:
                resized = image.resize(size or image.size, Image.Resampling.NEAREST)
            resized.save(sequence / f"{number:05}.png")
    return labels, results
