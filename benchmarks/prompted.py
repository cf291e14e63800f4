"""The preset `prompted` on a real sequence of DAVIS, from its first masks."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import evaluator
from benchmarks.cases import reference_data
from benchmarks.measuring import Targets, print_table, python, seconds

PARTS = ["prompted"]


def run(_: list[str], seed: int, targets: Targets) -> None:
    source = reference_data() / "davis-bmx-trees"
    with tempfile.TemporaryDirectory() as name:
        frames, labels, out = (Path(name, part) for part in ("frames", "labels", "a.zip"))
        for folder in (frames, labels):
            shutil.copytree(source / folder.name, folder / "bmx-trees")
        words = "run", "prompted", frames, "--small", "--first-masks", labels, "--out", out
        taken = seconds(partial(python, "-m", "baseline", *words))
        scores = evaluator.evaluate(labels, out, "davis").combined
    row = {name: f"{100 * scores[name]:.1f}" for name in ("J&F", "J", "F")}
    print_table("prompted --small, on bmx-trees", [row | {"Time": f"{taken:.0f} s"}])
