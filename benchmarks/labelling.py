"""Labelling by colour on the simulated rig."""

import contextlib
import io
import tempfile
from pathlib import Path

import h5py
import numpy as np

from benchmarks.event_scenes import EVENTS_PER_WINDOW
from benchmarks.measuring import (
    Targets,
    duration,
    peak_megabytes,
    print_table,
    race,
    seconds,
)
from benchmarks.peers.plain_labelling import PlainMap, develop_plainly, find_suits_plainly
from evaluator.support.arrays import Array
from recordings import Events
from recordings.events.representations import values_at
from recordings.labelling import hues, pipeline
from recordings.labelling.config import read_config
from recordings.labelling.mapping import LabelMap, grown
from recordings.labelling.suits import find_suits
from recordings.simulation.rig import simulate_rig

PARTS = ["labelling"]
FRAMES, TIMED_FRAMES = 200, 40
SENSOR = 640, 768
SIZES = (10**7, 10**8)


def run(_: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        simulate_rig(Path(name, "rig"), FRAMES, seed)
        _whole(Path(name, "rig"), targets)
        _stages(Path(name, "rig"), targets)
        _giving_labels(seed, targets)


def _whole(rig: Path, targets: Targets) -> None:
    rows, config = [], (rig / "config.yaml").read_text()
    with h5py.File(rig / "truth.h5") as file:
        times, truth = file["t"][:], file["instance"][:]
    for grow in (0, 2):
        text = config.replace("out: bundle", f"out: grown{grow}")
        (rig / "own.yaml").write_text(text.replace("colours: 4", f"colours: 4, grow: {grow}"))
        peaks: list[float] = []
        words = "-m", "recordings", "label", rig / "own.yaml"
        taken = seconds(lambda: peaks.append(peak_megabytes(*words)))  # noqa: B023
        with h5py.File(rig / f"grown{grow}/labels/park-002.h5") as file:
            true, made = truth[np.isin(times, file["t"][:])], file["instance"][:]
        ious = [
            ((true == n) & (made == n)).sum() / ((true == n) | (made == n)).sum()
            for n in range(1, 5)
        ]
        rows.append({
            "`grow`": str(grow),
            "IoU: orange, cyan, blue, red": ", ".join(f"{iou:.3f}" for iou in ious),
            "Whole command": duration(taken),
            "Peak memory": f"{peaks[0]:.0f} MB",
        })  # fmt: skip
    print_table(f"Labelling {FRAMES} frames and {len(times):,} events", rows)
    targets.at_least("Labels of the simulated rig: the worst person's IoU", min(ious), 0.95, "")


def _stages(folder: Path, targets: Targets) -> None:
    config = read_config(folder / "config.yaml")
    footage = config.footage(folder / "frames.raw")
    raw, limits = config.raw, config.suits.thresholds
    with contextlib.redirect_stdout(io.StringIO()):
        rig = pipeline.calibrate(config)
    palette = hues.learn(footage, config.suits.regions, 4, limits).hues
    to_events, plain_map = LabelMap(rig), PlainMap(rig)

    def ours() -> list[Array]:
        frames = range(TIMED_FRAMES)
        return list(footage.map(lambda rgb: to_events(find_suits(rgb, palette, limits)), frames))

    def plain() -> list[Array]:
        with footage.path.open("rb") as file:
            images = (develop_plainly(file.read(raw.frame_bytes), raw) for _ in range(TIMED_FRAMES))
            return [plain_map(find_suits_plainly(image, palette, limits)) for image in images]

    times = race({"Ours": ours, "Plain NumPy and OpenCV": plain})
    rows = [{"": name, "Frames a second": f"{TIMED_FRAMES / t:.1f}"} for name, t in times.items()]
    print_table("Developing, masks and mapping, at 2028x1520", rows)
    ratio = times["Plain NumPy and OpenCV"] / times["Ours"]
    targets.at_least("Raw frames to masks: against the plain version", ratio, 3)
    targets.at_least("Raw frames to masks: speed", TIMED_FRAMES / times["Ours"], 40, " frames/s")


def _giving_labels(seed: int, targets: Targets) -> None:
    random, rates = np.random.default_rng(seed), []
    labels = np.kron(random.integers(0, 5, (10, 12), np.uint8), np.ones((64, 64), np.uint8))
    for size in SIZES:
        x, y = (random.integers(0, side, size, np.int16) for side in SENSOR[::-1])
        events = Events(x, y, np.zeros(size, np.int64), np.ones(size, np.uint8))

        def label(events: Events = events) -> None:
            for start in range(0, len(events), EVENTS_PER_WINDOW):
                values_at(events[start : start + EVENTS_PER_WINDOW], grown(labels, 2))

        rates.append(size / race({"": label})[""] / 1e6)
        targets.at_least(f"Labelling {size:,} events in memory", rates[-1], 20, " million/s")
    targets.at_most("Labelling: time at ten times the size", 10 * rates[0] / rates[1], 12)
