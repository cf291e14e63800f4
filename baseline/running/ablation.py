"""What each stage of a preset is worth."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

import evaluator
from baseline.running.pipeline import Pipeline
from baseline.running.preset import Preset
from baseline.running.resuming import predict
from baseline.stages import Stage
from evaluator import Report
from evaluator.errors import InvalidInput
from evaluator.scoring import Submission
from recordings import Dataset

METRICS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1")
# Options that get a row of their own.
SWITCHES = ("augment", "boxes", "events", "frames", "fuse_score", "propagate", "tuned")


def score(dataset: Dataset, submission: Submission) -> Report | None:
    """The report of a submission, if one file holds the labels of all the sequences."""
    files = {dataset.annotations(recording.id) for recording in dataset}
    if len(files) > 1 or not (labels := files.pop()):
        return None
    return evaluator.evaluate(labels.path, submission, sequences=[one.id for one in dataset])


def table(
    preset: Preset,
    dataset: Dataset,
    weights: Path | None,
    memo: Path,
    only: list[str] | None = None,
    others: Iterable[Preset] = (),
) -> Iterator[str]:
    """Lines of Markdown, each as soon as it is known. `others` get a row each, at the end."""
    if not score(dataset, b"[]"):
        raise InvalidInput(f"{dataset.path} has no annotations for all these sequences.")
    whole = None
    rows = [*_variants(preset, preset.require(only or preset.active))]
    for label, variant in rows + [(Path(one.name).stem, one) for one in others]:
        report = score(dataset, predict(Pipeline(variant, weights), dataset, memo))
        assert report
        if whole is None:
            whole = report.combined["HOTA"]
            yield f"| Pipeline | {' | '.join(METRICS)} | Change in HOTA |"
            yield "|---" * (len(METRICS) + 2) + "|"
        cells = " | ".join(f"{report.combined[metric]:.3f}" for metric in METRICS)
        yield f"| {label} | {cells} | {report.combined['HOTA'] - whole:+.3f} |"


def _variants(preset: Preset, names: list[str]) -> Iterator[tuple[str, Preset]]:
    yield Path(preset.name).stem, preset
    stages = preset.build()
    for name in (name for name in names if name in stages):
        dropped = [name, *_dependants(stages, name)]
        left = preset.without(dropped)
        if any(stages[one].finds for one in left.active):
            yield f"without {' and '.join(dropped)}", left
        for option, value in asdict(stages[name]).items():
            if option in SWITCHES and value is True:
                yield f"without {name}.{option}", preset.changed(name, {option: False})


def _dependants(stages: Mapping[str, Stage], name: str) -> list[str]:
    """The stages that read a view which only this one makes."""
    made = stages[name].makes
    if not made or any(one.makes == made for other, one in stages.items() if other != name):
        return []
    return [other for other, one in stages.items() if getattr(one, "view", None) == made]
