"""`python -m baseline`."""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from baseline.running import ablation, tuning
from baseline.running import run as running
from baseline.running.pipeline import MissingWeights, Pipeline
from baseline.running.preset import Preset, bundled
from baseline.training import provenance, trainer
from baseline.training.validation import validation_part
from evaluator.errors import InvalidInput, listed, shown
from evaluator.support.extras import python_command, quoted
from recordings import Dataset, arguments
from recordings.arguments import within
from recordings.progress import warn


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m baseline", description="Reference methods.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: arguments.Command, split: str) -> Callable[..., object]:
        add = arguments.command(commands, name, run)
        add("preset", metavar="PRESET", help=f"{', '.join(bundled())}, or a YAML file")
        add(
            "dataset",
            metavar="DATASET",
            help="a video, a folder of images, a folder of such, or HDF5 recordings",
        )
        add("--split", help=f"default: {split}, if there are several")
        add("--sequences", metavar="A,B", type=_names, help="only these")
        add("--small", action="store_true", help="the smallest networks, for a CPU")
        add("--set", metavar="STAGE.OPTION=VALUE", action="append", default=[], dest="settings")
        add("--without", metavar="STAGE,STAGE", type=_names, action="extend", default=[])
        add("--animals", metavar="N", type=within(1), help="default: it is worked out")
        return add

    add = command("run", _run, "val")
    add("--out", metavar="FILE", type=Path, default="final_results.json", help="%(default)s")
    add("--to", choices=running.FORMATS, help="default: json, and png for a .zip or a folder")
    add("--like", metavar="FILE", help="a manifest or ground truth, whose format to write")
    add("--csv", metavar="FILE.csv", type=Path, help="also write each mask's place and heading")
    add("--video", metavar="FILE.mp4", type=Path, help="also draw the masks and their trails")
    add("--first-masks", metavar="PATH", help="for `prompted`: a folder or zip of PNG masks")
    add("--weights", metavar="DIR", type=Path)

    add = command("train", _train, "train")
    add("--out", metavar="DIR", type=Path, required=True, help="for the weights")
    minutes_help = "in all; default: the preset's epochs or steps"
    add("--minutes", metavar="N", type=within(0.01), help=minutes_help)
    add("--only", metavar="STAGE,STAGE", type=_names, help="train only these")
    add("--seed", metavar="N", type=within(0), default=0)
    add("--no-validation", action="store_false", dest="validate", help="skip the split val")

    add = command("ablate", _ablate, "val")
    add("--weights", metavar="DIR", type=Path)
    add("--only", metavar="STAGE,STAGE", type=_names, help="switch only these off")
    add("--against", metavar="PRESET,PRESET", type=_names, default=[], help="a row for each")

    add = command("tune", _tune, "val")
    add(
        "--try", metavar="STAGE.OPTION=A,B", nargs="+", action="extend", required=True, dest="tries"
    )
    add("--hold-out", metavar="A,B", type=_names, help="sequences; default: every second one")
    add("--out", metavar="FILE.yaml", type=Path, default="tuned.yaml", help="%(default)s")
    add("--weights", metavar="DIR", type=Path)
    return arguments.run(parser, words)


def _run(options: argparse.Namespace) -> None:
    """Track every sequence and write a submission. Run it again to resume."""
    preset, dataset = _preset(options), _dataset(options, "val")
    if options.first_masks:
        preset = preset.with_option("first_masks", options.first_masks)
    with _advice_on_weights(options, options.weights):
        pipeline = Pipeline(preset, options.weights)
    for stage, weights in pipeline.weights.items():
        for mismatch in provenance.mismatches(weights, preset, stage, dataset):
            warn(mismatch)
    _print_device(preset)
    with _printing_findings():
        running.run(pipeline, dataset, options)


def _train(options: argparse.Namespace) -> None:
    """Train the stages that learn. Run it again to resume."""
    preset, dataset = _preset(options), _dataset(options, "train")
    _print_device(preset)
    validation = validation_part(dataset) if options.validate else None
    with _advice_on_weights(options, options.out):
        files = trainer.train(
            preset, dataset, options.out, options.minutes, options.only, options.seed, validation
        )
    for file in files:
        print(f"Wrote {file}, trained on sequences {listed(one.id for one in dataset)}.")


def _ablate(options: argparse.Namespace) -> None:
    """Switch stages off one by one, and print the scores as Markdown."""
    preset, dataset = _preset(options), _dataset(options, "val")
    with _advice_on_weights(options, options.weights), tempfile.TemporaryDirectory() as memo:
        others = [Preset.read(name, options.small) for name in options.against]
        lines = ablation.table(preset, dataset, options.weights, Path(memo), options.only, others)
        for line in lines:
            print(line, flush=True)


def _tune(options: argparse.Namespace) -> None:
    """Try every combination of settings, and write the best preset."""
    if (
        options.out.suffix.lower() not in (".yaml", ".yml")
        or options.out.resolve() == Path(options.preset).resolve()
    ):
        raise InvalidInput(f"{options.out}: name a .yaml file, other than the preset.")
    preset, dataset = _preset(options), _dataset(options, "val")
    choices = dict(_setting("--try", text, "[{}]") for text in options.tries)
    if not all(choices.values()):
        raise InvalidInput("--try needs values, as in bytetrack.buffer=10,30,60.")
    _print_device(preset)
    with _advice_on_weights(options, options.weights):
        for line in tuning.tune(
            preset, dataset, options.weights, choices, options.hold_out, options.out
        ):
            print(line, flush=True)


def _setting(flag: str, setting: str, form: str = "{}") -> tuple[tuple[str, str], Any]:
    target, equals, text = setting.partition("=")
    stage, _, option = target.partition(".")
    try:
        if not (equals and option):
            raise ValueError("it lacks a dot or an equals sign")
        return (stage, option), yaml.safe_load(form.format(text))
    except (ValueError, yaml.YAMLError) as error:
        raise InvalidInput(f"{flag} {shown(setting)} is not STAGE.OPTION=VALUE: {error}.") from None


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _preset(options: argparse.Namespace) -> Preset:
    preset = Preset.read(options.preset, options.small)
    for (stage, option), value in (_setting("--set", text) for text in options.settings):
        preset = preset.changed(stage, {option: value})
    preset = preset.without(options.without)
    return preset.with_option("animals", options.animals) if options.animals else preset


def _print_device(preset: Preset) -> None:
    preset.build()  # only stages with a network import PyTorch
    networks = sys.modules.get("baseline.networks.common")
    print(f"Device: {networks.DEVICE if networks else 'cpu'}")


@contextmanager
def _printing_findings() -> Iterator[None]:
    logger, handler = logging.getLogger("baseline"), logging.StreamHandler(sys.stdout)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _dataset(options: argparse.Namespace, usual_split: str) -> Dataset:
    dataset = Dataset(options.dataset, options.split, options.sequences, takes_clips=True)
    if len(dataset.splits) > 1 and not options.sequences:
        return Dataset(options.dataset, usual_split, takes_clips=True)
    return dataset


@contextmanager
def _advice_on_weights(options: argparse.Namespace, weights: Path | None) -> Iterator[None]:
    try:
        yield
    except MissingWeights as error:
        folder = str(weights or "weights")
        words = ["-m", "baseline", "train", options.preset, options.dataset]
        words += ["--out", folder, "--only", ",".join(error.stages), *["--small"] * options.small]
        words += [f"--set={setting}" for setting in options.settings]
        words += [f"--without={name}" for name in options.without]
        hint = "" if options.small else " On a CPU, add --small --minutes 20."
        raise InvalidInput(
            f"{error} Put them in a folder and pass --weights {quoted(folder)}, or train "
            f"them.{hint}\n  {python_command(*words)}"
        ) from None
