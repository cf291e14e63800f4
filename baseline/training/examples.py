"""The frames that stages learn from, enhanced once and kept on disk."""

import time
from pathlib import Path

import cv2

from baseline.frames import RUN, Example, Frame
from baseline.running.pipeline import Pipeline
from evaluator.errors import InvalidInput
from recordings import Dataset
from recordings.progress import progress

MOST_EXAMPLES = 6000  # neighbouring frames teach little more, and each takes room on disk
SHORTEST = 16  # frames that a sequence gives however little time there is


def prepare(
    enhancing: Pipeline, dataset: Dataset, folder: Path, seconds: float | None, needs_labels: bool
) -> list[Example]:
    labelled = {one: dataset.labels(one.id) for one in dataset}
    if needs_labels:
        labelled = {one: labels for one, labels in labelled.items() if labels}
        if not any(labels and labels.instances for labels in labelled.values()):
            raise InvalidInput(
                f"{dataset.path} has no annotations for these sequences to train on."
            )
    stride = sum(map(len, labelled)) // MOST_EXAMPLES + 1
    examples, passed = [], 0
    for recording, labels in progress("Preparing", labelled.items(), "sequences"):
        end = seconds and time.monotonic() + seconds / len(labelled)
        for frame in enhancing.frames(recording):
            if (passed + frame.index) // RUN % stride == 0:
                examples.append(Example(_save(frame, folder), recording, labels, frame.index))
            if end and time.monotonic() > end and frame.index >= SHORTEST - 1:
                break
        passed += len(recording)
    return examples


def _save(frame: Frame, folder: Path) -> dict[str, Path]:
    paths = {}
    for number, view in enumerate({"frames": None} | frame.views):
        paths[view] = folder / f"{frame.recording.id}-{frame.index}-{number}.jpg"
        cv2.imwrite(paths[view], frame.view(view), [cv2.IMWRITE_JPEG_QUALITY, 95])
    return paths
