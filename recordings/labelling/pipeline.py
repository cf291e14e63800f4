"""All stages, from a config to a bundle. Reports go to stdout."""

import json
import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput, listed
from evaluator.support.arrays import Array
from evaluator.support.extras import quoted
from recordings.labelling import calibration, hues, statistics
from recordings.labelling.bundle import Bundle
from recordings.labelling.config import Config, Suits
from recordings.labelling.footage import Footage
from recordings.labelling.mapping import LabelMap
from recordings.labelling.scenarios import Sequence, read_sequences
from recordings.labelling.suits import find_suits, read_static_mask
from recordings.labelling.takes import OpenTake
from recordings.progress import warn

WORST_RESIDUAL = 2  # pixels, before a warning


def label(config: Config) -> None:
    """Labels a rig's recordings and writes the bundle, which appears whole or not at all."""
    out = config.export.out
    if out.exists():
        raise InvalidInput(f"{out} exists already. Remove it, or name another `export.out`.")
    sequences = _sequences(config)
    takes = {name.casefold(): OpenTake(config, take) for name, take in config.recordings.items()}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as scratch:
        (folder := Path(scratch, "bundle")).mkdir()
        footage = next(iter(takes.values())).footage
        find = suit_finder(footage, config.suits, folder / "hues.png")
        rig = calibrate(config, folder / "calibration.json")
        for take in takes.values():
            take.check_sizes(rig)
        to_events = LabelMap(rig)
        print(f"The colour camera sees {to_events.coverage:.1%} of the event camera's pixels.")
        bundle = Bundle(folder, config.export, rig.events.size, config.suits.grow)
        for one in sequences:
            if one.quality in config.export.qualities:
                bundle.add(one, takes[one.recording].windows(one, lambda rgb: to_events(find(rgb))))
        bundle.finish()
        folder.rename(out)
    if config.scenarios:
        print("", *statistics.tables(sequences), sep="\n")
    command = f"sischallenge import_challenge {quoted(str(out))}"
    print(f"Wrote {out}. Check its hues.png, and then run: {command}")


def suit_finder(footage: Footage, suits: Suits, histogram: Path) -> Callable[[Array], Array]:
    """Learns the suits' hues, and returns the function that finds them in an image."""
    static = read_static_mask(suits.static_mask, footage.size) if suits.static_mask else None
    palette = hues.learn(footage, suits.regions, suits.colours, suits.thresholds)
    print("Hues by id:", ", ".join(f"{n}: {hue:.1f}°" for n, hue in enumerate(palette.hues, 1)))
    palette.draw(histogram, suits.thresholds)
    return partial(find_suits, hues=palette.hues, thresholds=suits.thresholds, static_mask=static)


def calibrate(config: Config, report: Path | None = None) -> calibration.Rig:
    own = config.calibration
    colour_boards, event_boards = config.footage(own.colour_boards), Footage(own.event_boards)
    colour, colour_errors = calibration.calibrate(colour_boards, own.corners)
    events, event_errors = calibration.calibrate(event_boards, own.corners)
    rig, ground_errors = calibration.fit_ground(colour, events, own.ground_points)
    for name, unit, errors in (
        ("Colour camera", "frame", colour_errors),
        ("Event camera", "frame", event_errors),
        ("Ground points", "line", ground_errors),
    ):
        worst = max(errors, key=errors.__getitem__)
        rms = np.sqrt(np.mean(np.square([*errors.values()])))
        print(
            f"{name}: residual {rms:.2f} px RMS over {len(errors)} {unit}s, "
            f"and at most {errors[worst]:.2f} px, in {unit} {worst}."
        )
        if errors[worst] > WORST_RESIDUAL:
            warn(f"{name}: check {unit} {worst}, or labels will be off.")
    if report:
        facts = {
            "colour": colour.to_dict() | {"residuals": colour_errors},
            "events": events.to_dict() | {"residuals": event_errors},
            "ground": {"homography": rig.homography.tolist(), "residuals": ground_errors},
        }
        report.write_text(json.dumps(facts, indent=2))
    return rig


def _sequences(config: Config) -> list[Sequence]:
    names = [name.casefold() for name in config.recordings]
    sequences = [Sequence(name, name, 0, math.inf, 1, {}) for name in names]
    if config.scenarios:
        sequences = read_sequences(config.scenarios)
    if unknown := {one.recording for one in sequences} - set(names):
        raise InvalidInput(
            f"{config.scenarios} names the recording {listed(sorted(unknown))}, but there is "
            f"only {listed(names)}."
        )
    if not any(one.quality in config.export.qualities for one in sequences):
        raise InvalidInput("No sequence has one of the `export.qualities`.")
    return sequences
