"""Simulated events with a true and a predicted id each."""

from pathlib import Path

import h5py
import numpy as np

from evaluator.formats.events.format import WINDOW

EVENTS_PER_WINDOW = 25_000


def write_events(folder: Path, size: int, seed: int) -> tuple[Path, Path]:
    """Four people and noise, shuffled. A tenth of the ids are wrong, and they change each 5 s."""
    random, t = np.random.default_rng(seed), np.arange(size) * WINDOW // EVENTS_PER_WINDOW
    true = random.integers(0, 5, size, np.uint8)
    ids = np.where(random.random(size, np.float32) < 0.9, true, np.roll(true, 1))
    ids += (ids > 0) * (t // 5_000_000 * 4).astype(np.uint8)
    folder.mkdir()
    with h5py.File(folder / "scene.h5", "w") as file:
        for name, column in ({"t": t, "instance": true} | dict.fromkeys("xyp", true)).items():
            file.create_dataset(name, data=column, shuffle=True, compression=1)
    np.savez_compressed(folder / "results.npz", scene=ids)
    return folder / "scene.h5", folder / "results.npz"
