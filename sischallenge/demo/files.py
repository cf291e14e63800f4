"""Writes the demo's files. It runs as a process of its own, since it needs OpenCV."""

import csv
import sys
import zipfile
from pathlib import Path

import numpy as np
import yaml

from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import predict
from evaluator import SubmissionWriter
from recordings import Dataset
from recordings.rendering import pictures
from recordings.simulation import simulate_dataset
from sischallenge.demo.entries import ENTRIES, SAMPLE_TRACKER, Tracker


def write(folder: Path) -> None:
    simulate_dataset(folder, {"val": 2, "test": 4}, frames=90, seed=1, size=(180, 320))
    for split in ("val", "test"):
        dataset = Dataset(folder, split)
        for seed, entry in enumerate(ENTRIES, 1):
            tracks = _track(dataset, entry.tracker, np.random.default_rng(seed))
            tracks.write(folder / f"{split}-{seed}.json")
    both = Dataset(folder)
    _track(both, SAMPLE_TRACKER, np.random.default_rng(0)).write(folder / "demo-submission.json")
    classic = predict(Pipeline(Preset.read("classic")), Dataset(folder, "test"), folder)
    classic.write(folder / "classic.json")
    for recording in both:
        frames = map(recording.frame, range(len(recording)))
        pictures.save(folder / "frames" / recording.id, frames, fps=30)
    _add_tags(folder)
    with zipfile.ZipFile(folder / "recordings.zip", "w") as archive:
        for path in [folder / "val_annotations.json", *folder.glob("top/*/*.h5")]:
            archive.write(path, path.relative_to(folder))


def _add_tags(folder: Path) -> None:
    bundle = yaml.safe_load(Path(__file__).with_name("challenge.yaml").read_bytes())
    with (folder / "dataset_info.csv").open() as file:
        rows = list(csv.DictReader(file))
    for phase, split in zip(bundle["phases"], ("val", "test"), strict=True):
        phase["tags"] = {
            row["sample_id"]: [f"{row['light']} light", f"animals: {row['animals']}"]
            for row in rows
            if row["split"] == split
        }
    (folder / "challenge.yaml").write_text(yaml.safe_dump(bundle))


def _track(dataset: Dataset, tracker: Tracker, random: np.random.Generator) -> SubmissionWriter:
    writer = SubmissionWriter({recording.id: len(recording) for recording in dataset})
    for recording in dataset:
        labels, size = dataset.labels(recording.id), recording.size
        assert labels
        for animal in labels.instances:
            switches = 0
            for frame, mask in labels.of_instance(animal).items():
                switches += random.random() < tracker.switch_rate
                found = {}
                if random.random() >= tracker.miss_rate:
                    found[f"{animal}-{switches}"] = random.normal(0, tracker.jitter, 2).round()
                if random.random() < tracker.false_rate:
                    found[f"{animal}-shadow"] = np.array([20, 20])
                for track, (right, down) in found.items():
                    if moved := mask.moved(int(right), int(down), size):
                        writer.add(recording.id, frame, track, moved.to_coco(size))
    return writer


if __name__ == "__main__":
    write(Path(sys.argv[1]))
