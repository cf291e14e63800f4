"""Training the stages of a preset on recordings."""

import sys
import tempfile
import time
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from baseline.frames import Example
from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import stamps
from baseline.stages import TrainingJob
from baseline.training import provenance
from baseline.training.examples import prepare
from baseline.training.validation import validate
from evaluator.errors import InvalidInput
from recordings import Dataset
from recordings.files.atomic import whole_or_nothing

PREPARING_SHARE = 0.2  # of a time limit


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
        frames = sum(map(len, dataset))
        allowed = 60 * minutes if minutes else None
        enhancers, efforts = preset.section("enhance"), [stages[name].effort for name in files]

        @cache
        def examples_for(earlier: tuple[str, ...], needs_labels: bool) -> list[Example]:
            enhancing = Pipeline(preset.without(stages.keys() - earlier), out)
            views = Path(tempfile.mkdtemp(dir=scratch))
            seconds = allowed and allowed * PREPARING_SHARE
            return prepare(enhancing, dataset, views, seconds, needs_labels)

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
