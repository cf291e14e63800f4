"""What `info` tells."""

from typing import Any

import numpy as np

from recordings.rendering.reconstruction import E2vidFrames
from recordings.storage.dataset import Dataset
from recordings.storage.recording import Recording


def facts(dataset: Dataset) -> dict[str, Any]:
    """The facts of one file, or of a folder and its `sequences`. Checks the events' order."""
    sequences = [_facts_of(recording, dataset) for recording in dataset]
    if dataset.path.is_file():
        return sequences[0]
    totals = {name: sum(one[name] for one in sequences) for name in ("frames", "events")}
    return totals | {"sequences": sequences}


def print_facts(document: dict[str, Any]) -> None:
    sequences = document.get("sequences", [document])
    numbers = "frames", "events", "width", "height", "seconds", "instances"
    rows: list[list[str]] = [["sequence", "split", *numbers]]
    for one in sequences:
        cells = ("" if one[name] is None else f"{one[name]:,}" for name in numbers)
        rows.append([one["sequence"], one["split"] or "", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("".join(f" {cell:{'<' if n < 2 else '>'}{widths[n]}} " for n, cell in enumerate(row)))
    for description in dict.fromkeys(one["description"] for one in sequences if one["description"]):
        print(f"{description}.")


def _facts_of(recording: Recording, dataset: Dataset) -> dict[str, Any]:
    with recording:
        recording.check()
        labels = dataset.labels(recording.id)
        return {
            "sequence": recording.id,
            "split": dataset.split_of(recording),
            "path": str(recording.path),
            "frames": len(recording),
            "events": len(recording.events),
            "width": recording.size[1],
            "height": recording.size[0],
            "seconds": round(np.diff(recording.frame_times).sum() / 1e6, 3),
            "instances": len(labels.instances) if labels else None,
            "e2vid": E2vidFrames.folder(recording).is_dir(),
            "description": recording.description,
        }
