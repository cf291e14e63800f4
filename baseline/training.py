"""Training the stages of a preset on labelled recordings."""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path

import cv2

from baseline import ablation, provenance
from baseline.frames import Frame
from baseline.pipeline import MissingWeights, Pipeline
from baseline.preset import Preset
from baseline.running import predict
from evaluator.errors import InvalidInput
from evaluator.jit import Array
from recordings import Dataset, Mask, Recording
from recordings.annotations import SequenceMasks
from recordings.atomic import whole_or_nothing
from recordings.progress import progress

MOST_EXAMPLES = 6000  # neighbouring frames teach little more, and each takes room on disk
RUN = 48  # frames in a row, where not all are taken
SHORTEST = 16  # frames that a sequence gives however little time there is
VALIDATION_FRAMES = 200  # whole sequences are taken until there are this many
PREPARING_SHARE = 0.2  # of a time limit


@dataclass(frozen=True)
class Example:
    """A labelled frame, with its views as the preset's `enhance` stages leave them."""

    views: dict[str, Path]
    recording: Recording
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
    validate: Callable[[Callable[[Path], None]], float | None]  # the HOTA of what is saved there
    checkpoint: Path  # outlives an interruption
    recipe: str  # what a checkpoint must have been made with
    curves: Path


def train(
    preset: Preset,
    dataset: Dataset,
    out: Path,
    minutes: float | None = None,
    only: list[str] | None = None,
    seed: int = 0,
    validation: Dataset | None = None,
) -> list[Path]:
    """Returns the files written."""
    start, stages = time.monotonic(), preset.build()
    files = {
        name: out / file
        for name in sorted(preset.require(only or stages), key=list(stages).index)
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
        enhancers, efforts = preset.section("enhance"), [stages[name].effort for name in files]
        prepared: dict[tuple[str, ...], list[Example]] = {}
        for done, (name, path) in enumerate(files.items()):
            folder = Path(tempfile.mkdtemp(dir=scratch)).absolute()
            earlier = tuple(takewhile(name.__ne__, enhancers))
            if earlier not in prepared:
                enhancing = Pipeline(preset.without(stages.keys() - earlier), out)
                views = Path(tempfile.mkdtemp(dir=scratch))
                prepared[earlier] = _examples(
                    enhancing, dataset, views, allowed and allowed * PREPARING_SHARE
                )
            examples, frames = prepared[earlier], sum(map(len, dataset))
            print(f"Training {name} on {len(examples):,} of {frames:,} frames.", file=sys.stderr)
            share = efforts[done] / sum(efforts[done:])
            lesson = Lesson(
                examples,
                seconds=allowed and share * max(allowed - (time.monotonic() - start), 1),
                seed=seed,
                scratch=folder,
                validate=partial(_validate, preset, out, name, folder / path.name, validation),
                checkpoint=path.with_suffix(".checkpoint"),
                recipe=repr((stages[name], earlier, seed, [one.path.resolve() for one in dataset])),
                curves=path.with_suffix(".png"),
            )
            with whole_or_nothing(path) as unfinished:
                stages[name].train(lesson, unfinished)
            provenance.record(path, preset, name, dataset)
            lesson.checkpoint.unlink(missing_ok=True)
    return list(files.values())


def validation_part(dataset: Dataset) -> Dataset | None:
    """The first labelled sequences of the split `val`, unless they are trained on."""
    whole = Dataset(dataset.path)
    if "val" not in whole.splits or "val" in dataset.splits:
        return None
    ids, frames = [], 0
    for recording in Dataset(dataset.path, "val"):
        if frames < VALIDATION_FRAMES and whole.annotations(recording.id):
            ids.append(recording.id)
            frames += len(recording)
    return Dataset(dataset.path, "val", ids) if ids else None


def _validate(
    preset: Preset, weights: Path, name: str, draft: Path, dataset: Dataset | None,
    save: Callable[[Path], None],
) -> float | None:  # fmt: skip
    if dataset is None:
        return None
    save(draft)
    for tracker, stage in preset.build().items():
        if getattr(stage, "propagate", False):  # it would take longer than the training
            preset = preset.changed(tracker, {"propagate": False})
    try:
        pipeline = Pipeline(preset, weights, {name: draft})
    except MissingWeights:  # of a stage that is trained later
        return None
    report = ablation.score(dataset, predict(pipeline, dataset, draft.parent).to_bytes())
    return report.combined["HOTA"] if report else None


def _examples(
    enhancing: Pipeline, dataset: Dataset, folder: Path, seconds: float | None
) -> list[Example]:
    labelled = {one: labels for one in dataset if (labels := dataset.labels(one.id))}
    if not any(labels.instances for labels in labelled.values()):
        raise InvalidInput(f"{dataset.path} has no annotations for these sequences to train on.")
    stride = sum(map(len, labelled)) // MOST_EXAMPLES + 1
    examples = []
    for recording, labels in progress("Preparing", labelled.items(), "sequences"):
        end = seconds and time.monotonic() + seconds / len(labelled)
        for frame in enhancing.frames(recording):
            if frame.index // RUN % stride == 0:
                examples.append(Example(_save(frame, folder), recording, labels, frame.index))
            if end and time.monotonic() > end and frame.index >= SHORTEST - 1:
                break
    return examples


def _save(frame: Frame, folder: Path) -> dict[str, Path]:
    paths = {}
    for number, view in enumerate({"frames": None} | frame.views):
        paths[view] = folder / f"{frame.recording.id}-{frame.index}-{number}.jpg"
        cv2.imwrite(paths[view], frame.view(view), [cv2.IMWRITE_JPEG_QUALITY, 95])
    return paths
