"""What a weights file was trained on, since on other images a network fails without a word."""

import json
from collections.abc import Iterator
from pathlib import Path

from baseline.enhance.reconstruction import Reconstruct, Reconstructor
from baseline.running.preset import Preset
from recordings import Dataset, E2vidFrames


def record(weights: Path, preset: Preset, stage: str, dataset: Dataset) -> None:
    _record_of(weights).write_text(json.dumps(_inputs(preset, stage, dataset), indent=2))


def mismatches(weights: Path, preset: Preset, stage: str, dataset: Dataset) -> Iterator[str]:
    now = _inputs(preset, stage, dataset)
    try:
        then = json.loads(_record_of(weights).read_bytes())
    except FileNotFoundError, ValueError:
        then = {"enhancement": [], "E2VID frames": True} if weights.suffix == ".pt" else {}
        source = "has no record, and if it is an official one it was trained"
    else:
        source = "was trained"
    for name in now.keys() & then.keys():
        if now[name] != then[name]:
            yield f"{weights} {source} with {name} = {then[name]}, but now gets {now[name]}."


def _inputs(preset: Preset, name: str, dataset: Dataset) -> dict[str, object]:
    stages = preset.build()
    view = getattr(stages[name], "view", None)
    enhancers = [stages[one] for one in preset.section("enhance") if not stages[one].makes]
    inputs: dict[str, object] = {
        "view": view or "all",
        "enhancement": [
            repr(one) for one in enhancers if view in (None, getattr(one, "view", view))
        ],
    }
    inputs |= {option: getattr(stages[name], option) for option in stages[name].learnt_with}
    if view != "frames" and not stages[name].makes:
        makers = [one for one in stages.values() if isinstance(one, Reconstructor)]
        inputs["E2VID frames"] = bool(makers) and all(
            isinstance(maker, Reconstruct) and isinstance(maker.method_for(one), E2vidFrames)
            for maker in makers
            for one in dataset
        )
        inputs["a learned reconstruction"] = any(maker.weights_file() for maker in makers)
    return inputs


def _record_of(weights: Path) -> Path:
    return weights.with_suffix(".json")
