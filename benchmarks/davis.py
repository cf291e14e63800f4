"""J and F on the real DAVIS 2017 validation set, beside vos-benchmark."""

import os
import shutil
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.measuring import Targets, duration, peak_megabytes, print_table, python, race

PARTS = ["davis"]
PEER = """import sys
from vos_benchmark.benchmark import benchmark
print(benchmark([sys.argv[1]], [sys.argv[2]], verbose=False)[0][0] / 100)"""
FEW = ("bike-packing", "blackswan", "dogs-jump")


def run(_: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), Path(os.environ["SIS_REFERENCE_DATA"], "davis-2017")
        for part in ("labels", "osvos", "rvos"):
            zipfile.ZipFile(data / f"{part}.zip").extractall(folder / part)
        line = _line(folder / "labels", folder / "rvos", "davis-unsupervised")
        rvos = race({"": partial(python, *line)})[""]
        shutil.rmtree(folder / "labels/india")  # its objects differ between the two tasks
        sides = folder / "labels", folder / "osvos"
        ours, theirs = partial(python, *_line(*sides)), partial(python, "-c", PEER, *sides)
        if f"{100 * float(theirs()):.2f}" not in ours().splitlines()[-1]:
            raise SystemExit("vos-benchmark gives another J&F.")
        osvos = race({"ours": ours, "theirs": theirs})
        growth = [
            _scaled(sides, folder / str(number), title, *change)
            for number, (title, change) in enumerate(SCALES.items())
        ]
    rows = [
        ("OSVOS, `davis`", duration(osvos["ours"]), duration(osvos["theirs"])),
        ("RVOS, `davis-unsupervised`", duration(rvos), ""),
    ]
    titles = "Results", "python -m evaluator", "vos-benchmark"
    print_table("J and F: whole process", [dict(zip(titles, row, strict=True)) for row in rows])
    print_table("J and F: three of those sequences", growth)
    targets.at_least("OSVOS: against vos-benchmark", osvos["theirs"] / osvos["ours"], 8)
    targets.at_most("RVOS", rvos, 5, " s")


SCALES = {
    "As they are, at 480p": (1, None),
    "Ten times the frames": (10, None),
    "Enlarged to 4K, with 20 times the pixels": (1, (3840, 2160)),
}


def _line(truth: Path, results: Path, protocol: str = "davis") -> list[object]:
    return ["-m", "evaluator", truth, results, "--protocol", protocol]


def _scaled(
    sides: tuple[Path, Path], folder: Path, title: str, repeats: int, size: tuple[int, int] | None
) -> dict[str, str]:
    for side in sides:
        for sequence in FEW:
            (target := folder / side.name / sequence).mkdir(parents=True)
            for number, path in enumerate(sorted((side / sequence).glob("*.png")) * repeats):
                with Image.open(path) as image:
                    resized = image.resize(size or image.size, Image.Resampling.NEAREST)
                    resized.save(target / f"{number:05}.png")
    line = _line(folder / sides[0].name, folder / sides[1].name)
    taken, peak = race({"": partial(python, *line)})[""], peak_megabytes(*line)
    return {"Input": title, "Whole process": duration(taken), "Peak memory": f"{peak:.0f} MB"}
