"""Simulated animals, and simulated trackers that follow them more or less well."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from evaluator import SubmissionWriter
from evaluator.jit import Array

HEIGHT, WIDTH, FRAMES = 180, 320, 90
ANIMALS = {"01": 2, "02": 3, "03": 4, "04": 5}  # by sequence
LENGTHS = dict.fromkeys(ANIMALS, FRAMES)
HALF_LENGTH, HALF_WIDTH = 22, 11


@dataclass(frozen=True)
class Tracker:
    jitter: float = 0  # pixels
    miss_rate: float = 0
    switch_rate: float = 0
    false_rate: float = 0


def ground_truth() -> bytes:
    tracks = msgspec.json.decode(results(Tracker(), seed=0))
    size = {"height": HEIGHT, "width": WIDTH, "length": FRAMES}
    dataset = {
        "info": {"description": "Simulated"},
        "videos": [{"id": name, **size} for name in ANIMALS],
        "categories": [{"id": 1, "name": "animal"}],
        "annotations": [{"id": number, **track} for number, track in enumerate(tracks, 1)],
    }
    return msgspec.json.encode(dataset)


def results(tracker: Tracker, seed: int) -> bytes:
    random = np.random.default_rng(seed)
    writer = SubmissionWriter(LENGTHS)
    for sequence, animals in ANIMALS.items():
        for animal in range(animals):
            switches = 0
            for frame, (x, y, heading) in enumerate(_path(int(sequence), animal)):
                switches += random.random() < tracker.switch_rate
                dx, dy = random.normal(0, tracker.jitter, 2)
                if random.random() >= tracker.miss_rate:
                    writer.add(
                        sequence, frame, f"{animal}-{switches}", _body(x + dx, y + dy, heading)
                    )
                if random.random() < tracker.false_rate:
                    writer.add(sequence, frame, f"{animal}-shadow", _body(WIDTH - x, y, heading))
    return writer.to_bytes()


def _path(sequence: int, animal: int) -> Iterator[tuple[float, float, float]]:
    random = np.random.default_rng([sequence, animal])
    angles = random.uniform(0, 6.3, 2) + np.outer(range(FRAMES), random.uniform(0.02, 0.06, 2))
    x, y = ((0.5 + 0.35 * np.sin(angles)) * [WIDTH, HEIGHT]).T
    return zip(x, y, np.arctan2(np.gradient(y), np.gradient(x)), strict=True)


def _body(x: float, y: float, heading: float) -> Array:
    mask = np.zeros((HEIGHT, WIDTH), bool, order="F")
    top, left = max(0, int(y) - HALF_LENGTH), max(0, int(x) - HALF_LENGTH)
    window = mask[top : top + 2 * HALF_LENGTH + 2, left : left + 2 * HALF_LENGTH + 2]
    rows, columns = np.ogrid[: window.shape[0], : window.shape[1]]
    offsets = (columns + left - x + 1j * (rows + top - y)) * np.exp(-1j * heading)
    window[:] = np.hypot(offsets.real / HALF_LENGTH, offsets.imag / HALF_WIDTH) <= 1
    return mask
