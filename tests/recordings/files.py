"""Recordings written with plain h5py, as other people's tools write them."""

from pathlib import Path

import h5py
import numpy as np

HEIGHT, WIDTH, FRAMES = 24, 32, 6
INPUTS = Path(__file__).parents[1] / "data/inputs"


def columns(start=1000, events=600, span=200_000, seed=0):
    """`t` is the true time. The file gets it on a 32-bit clock."""
    random = np.random.default_rng(seed)
    t = start + np.sort(random.integers(0, span, events))
    img_ts = start + np.linspace(0.15, 0.9, FRAMES) * span
    return {
        "images": random.integers(0, 256, (FRAMES, HEIGHT, WIDTH, 3), np.uint8),
        "img_ts": img_ts,
        "img2event": t.searchsorted(img_ts) - 1,
        "t": t,
        "x": random.uniform(-3, WIDTH + 3, events),
        "y": random.uniform(-3, HEIGHT + 3, events),
        "p": random.integers(0, 2, events, np.uint8),
    }


def write(path, data, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name, values in data.items():
            stored = values.astype(np.uint32) if name == "t" else values
            file.create_dataset(name, data=stored, **options)
    return path
