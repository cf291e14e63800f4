"""Trying many settings of a preset, and repeating only the stages that they change."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import IO, Any

import yaml

import evaluator
from baseline.frames import Frame, Track, Untrackable, unpacked
from baseline.running.pipeline import Pipeline
from baseline.running.preset import SECTIONS, Preset
from baseline.stages import FrameStage, Tracker
from evaluator import Report, SubmissionWriter
from evaluator.errors import InvalidInput, listed
from evaluator.metrics import Tally
from evaluator.reports.table import format_score
from recordings import Dataset, Recording
from recordings.progress import progress

Choices = dict[tuple[str, str], list[Any]]  # by stage and option

MOST_SETTINGS = 10_000


@dataclass(frozen=True)
class Trial:
    label: str
    preset: Preset


def tune(
    preset: Preset, dataset: Dataset, weights: Path | None, choices: Choices,
    held_out: list[str] | None, out: Path,
) -> Iterator[str]:  # fmt: skip
    """Writes the best preset, and yields lines to print. By default every second is held out."""
    if unlabelled := [one.id for one in dataset if not dataset.labels(one.id)]:
        raise InvalidInput(f"{dataset.path} has no annotations for {listed(unlabelled)}.")
    unseen = [dataset[name] for name in held_out] if held_out else dataset.recordings[1::2]
    seen = [one for one in dataset if one not in unseen]
    if not (seen and unseen):
        raise InvalidInput("Tuning needs two sequences: one to choose on, and one to hold out.")
    trials = _trials(preset, choices)
    pipelines = [Pipeline(one.preset, weights) for one in trials]
    scores = _scores(pipelines, seen, dataset)
    order = sorted(range(len(trials)), key=lambda number: -scores[number])
    yield f"HOTA on {listed(one.id for one in seen)}:"
    yield from (f"  {format_score(scores[n]):>6}  {trials[n].label}" for n in order[:10])
    best = trials[order[0]]
    out.write_text(_as_yaml(best), "utf-8")
    after, before = _scores([pipelines[order[0]], Pipeline(preset, weights)], unseen, dataset)
    yield f"Wrote {out}, the best of {len(trials)}: {best.label}"
    yield (
        f"On {listed(one.id for one in unseen)}, which had no part in the choice, its HOTA is "
        f"{format_score(after)}. That of {preset.name} is {format_score(before)}."
    )


def _trials(preset: Preset, choices: Choices) -> list[Trial]:
    trials = []
    for values in product(*choices.values()):
        changed, words = preset, []
        for (stage, option), value in zip(choices, values, strict=True):
            changed = changed.changed(stage, {option: value})
            words.append(f"{stage}.{option}={value}")
        trials.append(Trial(" ".join(words), changed))
        if len(trials) > MOST_SETTINGS:
            raise InvalidInput(f"These are more than the limit of {MOST_SETTINGS:,} settings.")
    return trials


def _scores(
    pipelines: list[Pipeline], recordings: list[Recording], dataset: Dataset
) -> list[float]:
    tallies: list[dict[str, dict[str, Tally]]] = [{} for _ in pipelines]
    truths = cache(evaluator.load_ground_truth)
    for recording in recordings:
        labels = dataset.annotations(recording.id)
        assert labels
        score = _scorer(truths(labels.path), recording)
        with recording, tempfile.TemporaryFile() as spill:
            results = _tracks(pipelines, recording, spill)
            for own, tracks in zip(
                tallies, progress("Trying", results, "settings", len(pipelines)), strict=True
            ):
                own |= score(tracks).by_sequence
    return [Report("standard", own, []).combined["HOTA"] for own in tallies]


def _scorer(truth: evaluator.GroundTruth, recording: Recording) -> Callable[[list[Track]], Report]:
    """Most settings give the same masks, so each is encoded once."""
    encoded = cache(lambda *packed: unpacked(*packed).to_coco(recording.size))

    def score(tracks: list[Track]) -> Report:
        writer = SubmissionWriter({recording.id: len(recording)})
        for number, track in enumerate(tracks):
            for frame, packed in track.packed.items():
                writer.add(recording.id, frame, number, encoded(*packed[:5]))
        return evaluator.evaluate(truth, writer, "standard", [recording.id])

    return score


def _tracks(
    pipelines: list[Pipeline], recording: Recording, spill: IO[bytes]
) -> Iterator[list[Track]]:
    """Each one's tracks. Neighbours that differ only in refiners share the tracking too."""
    shared = _shared_stages(pipelines)
    kept = _kept_frames(pipelines, shared, recording, spill)
    last: object = None
    for pipeline in pipelines:
        names = [name for name, one in pipeline.stages.items() if isinstance(one, FrameStage)]
        rest = names[len(shared) :]
        refined: list[Track] = []
        with suppress(Untrackable):
            if (stages := [pipeline.stages[name] for name in rest]) != last:
                tracks, last = pipeline.gather(pipeline.chain(rest, kept(), recording)), stages
            refined = pipeline.refine([Track(dict(one.packed)) for one in tracks], recording.size)
        yield refined
        pipeline.unload(rest)


def _shared_stages(pipelines: list[Pipeline]) -> list[str]:
    shared = []
    for stages in zip(*(one.stages.items() for one in pipelines), strict=False):
        if not isinstance(stages[0][1], FrameStage) or any(one != stages[0] for one in stages):
            break
        shared.append(stages[0][0])
    return shared


def _kept_frames(
    pipelines: list[Pipeline], shared: list[str], recording: Recording, spill: IO[bytes]
) -> Callable[[], Iterator[Frame]]:
    """Runs the shared stages. Images wait on disk, if a later stage may want them."""
    later = (
        one for pipeline in pipelines for name, one in pipeline.stages.items() if name not in shared
    )
    needs_views = any(
        isinstance(one, FrameStage) and (hasattr(one, "view") or not isinstance(one, Tracker))
        for one in later
    )
    frames = []
    with suppress(Untrackable):
        for frame in pipelines[0].frames(recording, shared):
            pickle.dump(frame.views if needs_views else {}, spill)
            frames.append(replace(frame, views={}))

    def again() -> Iterator[Frame]:
        spill.seek(0)
        for frame in frames:
            yield replace(
                frame, views=pickle.load(spill), detections=list(map(copy, frame.detections))
            )

    return again


def _as_yaml(trial: Trial) -> str:
    stages = trial.preset.stages.items()
    document = {
        section: own
        for section in SECTIONS
        if (own := {name: options for name, (place, options) in stages if place == section})
    }
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None)
    return f"# {Path(trial.preset.name).name}, tuned\n{text}"
