"""`emilmed --small` beside a plain loop with the same weights, once both are loaded and warm."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import evaluator
from baseline.frames import Track
from baseline.running.outputs import add_tracks
from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import numbered
from benchmarks.baselines import trained_emilmed
from benchmarks.measuring import Targets, median, once, print_table
from recordings import Dataset, Recording
from recordings.simulation import simulate_dataset

PARTS = ["plain-loop"]
SEQUENCES, FRAMES, ROUNDS = 2, 100, 3


def run(_: list[str], seed: int, targets: Targets) -> None:
    import torch

    from baseline.networks.common import DEVICE
    from benchmarks.peers.plain_emilmed import PlainLoop

    with tempfile.TemporaryDirectory() as name:
        weights = trained_emilmed(Path(name, "train"))
        simulate_dataset(folder := Path(name, "simulated"), {"val": SEQUENCES}, FRAMES, seed)
        dataset = Dataset(folder)
        pipeline, loop = Pipeline(Preset.read("emilmed", small=True), weights), PlainLoop(weights)

        def plainly(recording: Recording) -> list[Track]:
            """No library has the steps after the networks, so the loop borrows ours."""
            rest = pipeline.chain(["mask_nms", "bytetrack"], loop.frames(recording), recording)
            return pipeline.gather(rest)

        def submission(track: Callable[[Recording], list[Track]]) -> evaluator.SubmissionWriter:
            writer = evaluator.SubmissionWriter({one.id: len(one) for one in dataset})
            for one in dataset:
                add_tracks(writer, one, numbered(pipeline.refine(track(one), one.size)))
            return writer

        ways = {"emilmed --small": pipeline.track, "A plain loop": plainly}
        works = [partial(submission, track) for track in ways.values()]
        reports = [evaluator.evaluate(folder / "val_annotations.json", work()) for work in works]
        rounds = [list(map(once, works)) for _ in range(ROUNDS)]
    rates = [SEQUENCES * FRAMES / median(own).wall for own in zip(*rounds, strict=True)]
    rows = [
        {"Program": way, "HOTA": f"{report.combined['HOTA']:.3f}", "Frames a second": f"{rate:.1f}"}
        for way, report, rate in zip(ways, reports, rates, strict=True)
    ]
    device = torch.cuda.get_device_name() if DEVICE.type == "cuda" else DEVICE.type
    print_table(f"Beside a plain loop, on {device}", rows)
    targets.at_least("emilmed --small, against a plain loop", rates[0] / rates[1], 2)
