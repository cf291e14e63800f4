"""The score of a preset while one of its stages is being trained."""

import sys
from collections.abc import Callable
from pathlib import Path

from baseline.running import ablation
from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import predict
from evaluator.errors import InvalidInput
from recordings import Dataset

VALIDATION_FRAMES = 200  # whole sequences are taken until there are this many


def validation_part(dataset: Dataset) -> Dataset | None:
    """The first labelled sequences of the split `val`, unless they are trained on."""
    if "val" in dataset.splits:
        return None
    try:
        split = Dataset(dataset.path, "val")
    except InvalidInput:  # there is none
        return None
    ids, frames = [], 0
    for recording in split:
        if frames < VALIDATION_FRAMES and split.annotations(recording.id):
            ids.append(recording.id)
            frames += len(recording)
    return Dataset(dataset.path, "val", ids) if ids else None


def validate(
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
        report = ablation.score(dataset, predict(pipeline, dataset, draft.parent))
    except InvalidInput as error:  # also if a later stage is not trained yet
        print(f"Training goes on with no validation. {error}", file=sys.stderr)
        return None
    return report.combined["HOTA"] if report else None
