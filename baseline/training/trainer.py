"""Training the stages of a preset on recordings."""

import sys
import tempfile
import time
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from baseline.frames import RUN, Example, Frame
from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import stamps
from baseline.stages import TrainingJob
from baseline.training import provenance
from baseline.training.validation import validate
from evaluator.errors import InvalidInput
from recordings import Dataset
from recordings.files.atomic import whole_or_nothing
from recordings.files.images import write_image
from recordings.progress import progress

PREPARING_SHARE = 0.2  # of a time limit
MOST_EXAMPLES = 6000  # neighbouring frames teach little more, and each takes room on disk
SHORTEST = 16  # frames that a sequence gives however little time there is


def train(
    preset: Preset,
    dataset: Dataset,
    out: Path,
    minutes: float | None = None,
    only: list[str] | None = None,
    seed: int = 0,
    validation: Dataset | None = None,
) -> list[Path]:
    """Trains each stage that has no weights in `out` yet. Returns the files written."""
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
        frames = sum(map(len, dataset))
        allowed = 60 * minutes if minutes else None
        enhancers, efforts = preset.section("enhance"), [stages[name].effort for name in files]

        @cache
        def examples_for(earlier: tuple[str, ...], needs_labels: bool) -> list[Example]:
            enhancing = Pipeline(preset.without(stages.keys() - earlier), out)
            views = Path(tempfile.mkdtemp(dir=scratch))
            seconds = allowed and allowed * PREPARING_SHARE
            return _examples(enhancing, dataset, views, seconds, needs_labels)

        for done, (name, path) in enumerate(files.items()):
            folder = Path(tempfile.mkdtemp(dir=scratch)).absolute()
            earlier = tuple(takewhile(name.__ne__, enhancers))
            examples = examples_for(earlier, stages[name].needs_labels)
            print(f"Training {name} on {len(examples):,} of {frames:,} frames.", file=sys.stderr)
            share = efforts[done] / sum(efforts[done:])
            sources = [one.path for one in dataset]
            sources += [out / file for one in earlier if (file := stages[one].weights_file())]
            job = TrainingJob(
                examples,
                seconds=allowed and share * max(allowed - (time.monotonic() - start), 1),
                seed=seed,
                scratch=folder,
                validate=partial(validate, preset, out, name, folder / path.name, validation),
                checkpoint=path.with_suffix(".checkpoint"),
                recipe=repr(([stages[one] for one in (*earlier, name)], seed, stamps(sources))),
                curves=path.with_suffix(".png"),
            )
            with whole_or_nothing(path) as unfinished:
                stages[name].train(job, unfinished)
            provenance.record(path, preset, name, dataset)
            job.checkpoint.unlink(missing_ok=True)
    return list(files.values())


def _examples(
    enhancing: Pipeline, dataset: Dataset, folder: Path, seconds: float | None, needs_labels: bool
) -> list[Example]:
    """The frames that stages learn from, enhanced once and kept in `folder`."""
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
        write_image(paths[view], frame.view(view))
    return paths
