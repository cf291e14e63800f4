"""What `info` tells."""

from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from recordings.rendering.reconstruction import E2vidFrames
from recordings.storage.dataset import Dataset
from recordings.storage.recording import Recording


def facts(dataset: Dataset) -> dict[str, Any]:
    """Of one file, or of a folder with its `sequences`. Reads every time, to check their order."""
    sequences = [_facts_of(recording, dataset) for recording in dataset]
    if dataset.path.is_file():
        return sequences[0]
    totals = {name: sum(one[name] for one in sequences) for name in ("frames", "events")}
    return totals | {"sequences": sequences}


def print_facts(document: dict[str, Any]) -> None:
    sequences = document.get("sequences", [document])
    numbers = "frames", "events", "width", "height", "seconds", "instances"
    table = Table("sequence", "split", *numbers, box=None)
    for column in table.columns[2:]:
        column.justify = "right"
    for one in sequences:
        cells = ("" if one[name] is None else f"{one[name]:,}" for name in numbers)
        table.add_row(one["sequence"], one["split"], *cells)
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(table)
    for description in dict.fromkeys(one["description"] for one in sequences if one["description"]):
        console.print(f"{description}.")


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
