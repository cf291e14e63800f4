"""Representations against Tonic, reading from a large file, and the simulator."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import recordings
from benchmarks.measuring import (
    Targets,
    duration,
    peak_megabytes,
    print_table,
    python,
    race,
    seconds,
)
from evaluator.support.arrays import Array
from recordings import Dataset, Events, Recording, RecordingWriter
from recordings.simulation import simulate_dataset

PARTS = ["representations", "reading", "simulator"]
SIZE = 720, 1280
EVENTS_PER_FRAME = 100_000
READ_ALL = """import sys, recordings
one = recordings.Recording(sys.argv[1])
for frame in range(len(one)):
    one.frame(frame), one.events_before(frame)"""


def run(parts: list[str], seed: int, targets: Targets) -> None:
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            work = {"representations": _representations, "reading": _reading}.get(part, _simulator)
            work(Path(folder), seed, targets)


def _representations(folder: Path, seed: int, targets: Targets) -> None:
    from tonic import transforms

    rows = []
    for size, counts in (((260, 346), [5_000]), (SIZE, [30_000, 1_000_000, 5_000_000])):
        simulate_dataset(folder / str(size), {"val": 1}, 200, seed, size, animals=7)
        stream, sensor = Dataset(folder / str(size))[1].events, (size[1], size[0], 2)
        for count in counts:
            events = _whole_pixels(stream[len(stream) - 2 * count :], size)[:count]
            assert len(events) == count
            row = {"Events": f"{count:,} on {size[1]}x{size[0]}"}
            grids, voxels = recordings.VoxelGrids(size), _voxels(events, size)
            contests = [
                (
                    transforms.ToVoxelGrid(sensor, 10),
                    _table(events, _polarities(events)),
                    voxels,
                    {
                        "voxel_grid": partial(recordings.voxel_grid, events, size),
                        "VoxelGrids.fill": partial(grids.fill, events),
                    },
                ),
                (
                    transforms.ToImage(sensor),
                    _table(events, events.p),
                    _signs(events, size),
                    {"event_frame": partial(recordings.event_frame, events, size)},
                ),
            ]
            for tonic, table, expected, ours in contests:
                times = race(ours | {"Tonic": partial(tonic, table)})
                row[f"Tonic's {type(tonic).__name__}"] = duration(times["Tonic"])
                for name, work in ours.items():
                    np.testing.assert_allclose(work(), expected, atol=1e-3)
                    ratio = times["Tonic"] / times[name]
                    row[name] = f"{duration(times[name])} ({ratio:.1f}x)"
                    targets.at_least(f"{name}, {count:,} events: against Tonic", ratio, 5)
            rows.append(row)
    print_table("Representations", rows)


def _table(events: Events, polarities: Array) -> Array:
    table = np.empty(len(events), [("x", "i2"), ("y", "i2"), ("t", "i8"), ("p", "i1")])
    table["x"], table["y"], table["t"], table["p"] = events.x, events.y, events.t, polarities
    return table


def _whole_pixels(events: Events, size: tuple[int, int]) -> Events:
    """Tonic takes no others."""
    x, y = events.x.round(), events.y.round()
    return Events(x, y, events.t, events.p)[(x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])]


def _polarities(events: Events) -> Array:
    return np.where(events.p, 1, -1)


def _signs(events: Events, size: tuple[int, int], shares: Array | int = 1) -> Array:
    pixels = (events.y * size[1] + events.x).astype(int)
    return np.bincount(pixels, _polarities(events) * shares, size[0] * size[1]).reshape(size)


def _voxels(events: Events, size: tuple[int, int]) -> Array:
    position = 9 * (events.t - events.t[0]) / np.ptp(events.t)
    return np.stack([_signs(events, size, np.maximum(1 - abs(position - n), 0)) for n in range(10)])


def _reading(folder: Path, seed: int, targets: Targets) -> None:
    rows, peaks = [], []
    for frames in (100, 1000):
        path = folder / f"{frames}.h5"
        _write_random(path, frames, np.random.default_rng(seed))
        recording = Recording(path)
        places = {"start": range(1, 21), "end": range(frames - 20, frames)}
        times = race({name: partial(_read, recording, places[name]) for name in places})
        peaks.append(peak_megabytes("-c", READ_ALL, path))
        rows.append({
            "File": f"{len(recording.events):,} events, {frames:,} frames",
            "A frame with its events, at the start": duration(times["start"] / 20),
            "at the end": duration(times["end"] / 20),
            "Opening it too": duration(seconds(partial(_read, Recording(path), [frames - 1]))),
            "Peak memory, reading all": f"{peaks[-1]:.0f} MB",
        })  # fmt: skip
    print_table("Reading", rows)
    targets.at_most("100 million events: end against start", times["end"] / times["start"], 1.2)
    targets.at_most("100 million events: memory against 10 million", peaks[1] / peaks[0], 1.1)


def _read(recording: Recording, frames: range | list[int]) -> None:
    for frame in frames:
        recording.frame(frame)
        recording.events_before(frame)


def _write_random(path: Path, frames: int, random: np.random.Generator) -> None:
    """The clock wraps halfway."""
    image = random.integers(40, 56, SIZE, np.uint8)
    start = 2**32 - 33_333 * frames // 2
    with RecordingWriter.open(path, SIZE) as writer:
        for time in range(start, start + 33_333 * frames, 33_333):
            x, y = (random.integers(0, 16 * side, EVENTS_PER_FRAME) / 16 for side in SIZE[::-1])
            t = time + np.sort(random.integers(0, 33_333, EVENTS_PER_FRAME))
            writer.add_events(Events(x, y, t, random.integers(0, 2, EVENTS_PER_FRAME)))
            writer.add_frame(image, time + 33_333)


def _simulator(folder: Path, seed: int, targets: Targets) -> None:
    options = f"--train 0 --val 1 --frames 600 --animals 7 --seed {seed}".split()
    taken = seconds(partial(python, "-m", "recordings", "simulate", folder, *options))
    targets.at_most("Simulating 600 frames of 1280x720 with 7 animals", taken, 60, " s")
