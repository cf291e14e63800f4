"""The frames that stages learn from, enhanced once and kept on disk."""

import time
from dataclasses import dataclass
from pathlib import Path

import cv2

from baseline.frames import Frame
from baseline.pipeline import Pipeline
from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings import Dataset, Mask, Recording
from recordings.annotations import SequenceMasks
from recordings.progress import progress

MOST_EXAMPLES = 6000  # neighbouring frames teach little more, and each takes room on disk
RUN = 48  # frames in a row, where not all are taken
SHORTEST = 16  # frames that a sequence gives however little time there is


@dataclass(frozen=True)
class Example:
    """A frame, with its views as the preset's `enhance` stages leave them."""

    views: dict[str, Path]
    recording: Recording
    labels: SequenceMasks | None
    frame: int

    def image(self, view: str) -> Array:
        if view not in self.views:
            raise InvalidInput(f"No stage of `enhance` makes the view `{view}`.")
        image = cv2.imread(self.views[view], cv2.IMREAD_GRAYSCALE)
        assert image is not None
        return image

    def masks(self) -> list[Mask]:
        return list(self.labels.in_frame(self.frame).values()) if self.labels else []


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
