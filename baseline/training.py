"""Training the stages of a preset on labelled recordings."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2

from baseline import provenance
from baseline.frames import Frame
from baseline.pipeline import Pipeline
from baseline.preset import Preset
from evaluator.errors import InvalidInput
from evaluator.jit import Array
from recordings import Dataset, Mask
from recordings.annotations import SequenceMasks
from recordings.atomic import whole_or_nothing
from recordings.progress import progress

MOST_EXAMPLES = 6000  # neighbouring frames teach little more, and each takes room on disk
PREPARING_SHARE = 0.2  # of a time limit


@dataclass(frozen=True)
class Example:
    """A labelled frame, with its views as the preset's `enhance` stages leave them."""

    views: dict[str, Path]
    labels: SequenceMasks
    frame: int

    def image(self, view: str) -> Array:
        if view not in self.views:
            raise InvalidInput(f"No stage of `enhance` makes the view `{view}`.")
        image = cv2.imread(self.views[view], cv2.IMREAD_GRAYSCALE)
        assert image is not None
        return image

    def masks(self) -> list[Mask]:
        return list(self.labels.in_frame(self.frame).values())


@dataclass(frozen=True)
class Lesson:
    """All that one stage gets to learn from."""

    examples: list[Example]
    seconds: float | None  # or as many epochs as its options say
    seed: int
    scratch: Path  # an empty folder


def train(
    preset: Preset,
    dataset: Dataset,
    out: Path,
    minutes: float | None = None,
    only: list[str] | None = None,
    seed: int = 0,
) -> list[Path]:
    """Returns the files written."""
    start, stages = time.monotonic(), preset.build()
    files = {
        name: out / file
        for name in preset.require(only or stages)
        if (file := stages[name].weights_file())
    }
    if not files:
        raise InvalidInput(f"{preset.name} has nothing to train{' in those stages' * bool(only)}.")
    for name in [name for name, path in files.items() if path.exists()]:
        print(f"{files.pop(name)} exists, and is kept. Remove it to train again.", file=sys.stderr)
    if not files:
        return []
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".training-") as scratch:
        allowed = 60 * minutes if minutes else None
        examples = _examples(preset, dataset, Path(scratch), allowed and allowed * PREPARING_SHARE)
        frames = sum(map(len, dataset))
        efforts = [stages[name].effort for name in files]
        for done, (name, path) in enumerate(files.items()):
            share = efforts[done] / sum(efforts[done:])
            seconds = allowed and share * max(allowed - (time.monotonic() - start), 1)
            print(f"Training {name} on {len(examples):,} of {frames:,} frames.", file=sys.stderr)
            folder = Path(tempfile.mkdtemp(dir=scratch)).absolute()
            with whole_or_nothing(path) as partial:
                stages[name].train(Lesson(examples, seconds, seed, folder), partial)
            provenance.record(path, preset, name, dataset)
    return list(files.values())


def _examples(
    preset: Preset, dataset: Dataset, folder: Path, seconds: float | None
) -> list[Example]:
    labelled = {one: labels for one in dataset if (labels := dataset.labels(one.id))}
    if not any(labels.instances for labels in labelled.values()):
        raise InvalidInput(f"{dataset.path} has no annotations for these sequences to train on.")
    enhancing = Pipeline(preset.without(preset.stages.keys() - preset.section("enhance")))
    stride = sum(map(len, labelled)) // MOST_EXAMPLES + 1
    examples = []
    for recording, labels in progress("Preparing", labelled.items(), "sequences"):
        end = seconds and time.monotonic() + seconds / len(labelled)
        for frame in enhancing.frames(recording):
            if frame.index % stride == 0:
                examples.append(Example(_save(frame, folder), labels, frame.index))
            if end and time.monotonic() > end:
                break
    return examples


def _save(frame: Frame, folder: Path) -> dict[str, Path]:
    paths = {}
    for number, view in enumerate({"frames": None} | frame.views):
        paths[view] = folder / f"{frame.recording.id}-{frame.index}-{number}.jpg"
        cv2.imwrite(paths[view], frame.view(view), [cv2.IMWRITE_JPEG_QUALITY, 95])
    return paths
