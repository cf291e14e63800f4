"""A whole simulated dataset."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput
from recordings.files.csv_tables import write_rows
from recordings.simulation.scene import DESCRIPTION, FULL_SIZE, random_scene, record
from recordings.storage.annotations import AnnotationWriter
from recordings.storage.layout import SPLITS

MOST_ANIMALS = 7
BRIGHTNESS = {"normal": (0.8, 1.25), "low": (0.15, 0.3), "dark": (0.015, 0.03)}
MIXED_LIGHT = ("normal", "low", "normal")
INFO_HEADER = "sample_id,split,num_frame,animals,light,origin"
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
    """Writes a dataset with so many `sequences` by split. Unless given, animals and light vary."""
    folder = Path(folder)
    if any(any(folder.glob(name)) for name in ("top", "*annotations.json", "dataset_info.csv")):
        raise InvalidInput(f"{folder} already holds a dataset. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as partial:  # all of it, or nothing
        draft = Path(partial)
        rows: list[tuple[object, ...]] = []
        for split, count in sequences.items():
            annotations = AnnotationWriter(DESCRIPTION)
            for number in range(count):
                name = f"{len(rows) + 1:02d}"
                random = np.random.default_rng([seed, SPLITS.index(split), number])
                lit = light or MIXED_LIGHT[number % len(MIXED_LIGHT)]
                present = animals or int(random.integers(1, MOST_ANIMALS + 1))
                brightness = random.uniform(*BRIGHTNESS[lit])
                scene = random_scene(random, frames, present, size, brightness)
                masks = record(random, scene, draft / f"top/{split}/seq{name}.h5")
                annotations.add(name, size, masks)
                rows.append((name, split, frames, present, lit, "simulated"))
            if count:
                annotations.write(draft / f"{split}_annotations.json")
        if not rows:
            raise InvalidInput("Ask for at least one sequence.")
        write_rows(draft / "dataset_info.csv", INFO_HEADER, rows)
        for path in draft.iterdir():
            path.replace(folder / path.name)
