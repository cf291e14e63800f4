"""A whole simulated dataset."""

import csv
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput
from recordings.simulation.scene import DESCRIPTION, FULL_SIZE, random_scene, record
from recordings.storage.annotations import AnnotationWriter
from recordings.storage.layout import SPLITS

MOST_ANIMALS = 7
BRIGHTNESS = {"normal": (0.8, 1.25), "low": (0.15, 0.3), "dark": (0.015, 0.03)}
MIXED_LIGHT = ("normal", "low", "normal")
SMALL = {"train": 3, "val": 2}


def simulate_dataset(
    folder: str | os.PathLike[str],
    sequences: Mapping[str, int] = SMALL,
    frames: int = 60,
    seed: int = 0,
    size: tuple[int, int] = FULL_SIZE,
    animals: int | None = None,
    light: str | None = None,
) -> None:
    """`sequences` gives their number by split. Unless fixed, animals and light vary among them."""
    folder = Path(folder)
    if any(any(folder.glob(name)) for name in ("top", "*annotations.json", "dataset_info.csv")):
        raise InvalidInput(f"{folder} already holds a dataset. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as partial:  # all of it, or nothing
        _simulate(Path(partial), sequences, frames, seed, size, animals, light)
        for path in Path(partial).iterdir():
            path.replace(folder / path.name)


def _simulate(
    folder: Path, sequences: Mapping[str, int], frames: int, seed: int,
    size: tuple[int, int], animals: int | None, light: str | None,
) -> None:  # fmt: skip
    rows: list[dict[str, object]] = []
    for split, count in sequences.items():
        annotations = AnnotationWriter(DESCRIPTION)
        for number in range(count):
            name = f"{len(rows) + 1:02d}"
            random = np.random.default_rng([seed, SPLITS.index(split), number])
            lit = light or MIXED_LIGHT[number % len(MIXED_LIGHT)]
            present = animals or int(random.integers(1, MOST_ANIMALS + 1))
            scene = random_scene(random, frames, present, size, random.uniform(*BRIGHTNESS[lit]))
            annotations.add(name, size, record(random, scene, folder / f"top/{split}/seq{name}.h5"))
            facts = {"num_frame": frames, "animals": present, "light": lit, "origin": "simulated"}
            rows.append({"sample_id": name, "split": split} | facts)
        if count:
            annotations.write(folder / f"{split}_annotations.json")
    if not rows:
        raise InvalidInput("Ask for at least one sequence.")
    with (folder / "dataset_info.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
