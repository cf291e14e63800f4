"""The commands of `python -m recordings` that make labels."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2

from evaluator.support.extras import quoted
from recordings.arguments import within
from recordings.labelling import pipeline, statistics
from recordings.labelling.config import Suits, read_config
from recordings.labelling.footage import Footage
from recordings.labelling.scenarios import read_sequences
from recordings.labelling.suits import MOST_COLOURS, Thresholds
from recordings.simulation.rig import simulate_rig


def add_commands(command: Callable[..., Callable[..., object]]) -> None:
    add = command("label", _label)
    add("config", metavar="CONFIG.yaml", type=Path)

    add = command("develop", _develop)
    add("config", metavar="CONFIG.yaml", type=Path)
    add("--out", metavar="DIR", type=Path, required=True, help="gets a folder for each recording")

    add, usual = command("masks", _masks), Thresholds()
    add("frames", metavar="FRAMES", type=Path, help="a folder of images, or a video")
    add("--regions", metavar="CSV", type=Path, required=True, help="frame,x,y,width,height")
    add("--colours", "--colors", metavar="N", type=within(1, MOST_COLOURS), required=True)
    add("--out", metavar="DIR", type=Path, required=True)
    add("--histogram", metavar="FILE.png", type=Path, help="default: DIR-hues.png")
    add("--static-mask", metavar="IMAGE", type=Path, help="white where people may be")
    add("--hue", metavar="DEGREES", type=within(0.1, 180), default=usual.hue, help="%(default)s")
    for name, default in (("--saturation", usual.saturation), ("--value", usual.value)):
        add(name, metavar="PERCENT", type=within(0.0, 100), default=default, help="%(default)s")
    add("--smallest", metavar="PIXELS", type=within(0), default=usual.smallest, help="%(default)s")

    add = command("calibrate", _calibrate)
    add("config", metavar="CONFIG.yaml", type=Path)
    add("--out", metavar="FILE.json", type=Path, help="for the lenses, homography and residuals")

    add = command("scenarios", _scenarios)
    add("table", metavar="CSV", type=Path, help="recording,start,end,quality,annotations")
    add("--counted", metavar="A,B", default=",".join(statistics.COUNTED), help="%(default)s")

    add = command("simulate-rig", _simulate_rig)
    add("out", metavar="OUT", type=Path, help="a new folder")
    add("--frames", metavar="N", type=within(20), default=80, help="%(default)s, of 4.7 MB each")
    add("--seed", metavar="N", type=within(0), default=0)
    add("--small", action="store_true", help="sensors of half the width and height")


def _label(options: argparse.Namespace) -> None:
    """Label events by the colours of suits, and export a challenge."""
    pipeline.label(read_config(options.config))


def _develop(options: argparse.Namespace) -> None:
    """Write a rig's colour frames as PNGs, on which to mark regions and points."""
    config = read_config(options.config)
    for name, take in config.recordings.items():
        footage = config.footage(take.frames)
        footage.save(lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options.out / name)


def _masks(options: argparse.Namespace) -> None:
    """Learn the suits' hues, and write a PNG of ids for each frame."""
    thresholds = Thresholds(options.hue, options.saturation, options.value, options.smallest)
    suits = Suits(options.colours, options.regions, thresholds, options.static_mask)
    footage = Footage(options.frames)
    histogram = options.histogram or Path(f"{options.out.resolve()}-hues.png")
    histogram.parent.mkdir(parents=True, exist_ok=True)
    footage.save(pipeline.suit_finder(footage, suits, histogram), options.out)
    print(f"Check the hues in {histogram}.")


def _calibrate(options: argparse.Namespace) -> None:
    """Calibrate a rig's cameras, and report the residuals."""
    pipeline.calibrate(read_config(options.config), options.out)


def _scenarios(options: argparse.Namespace) -> None:
    """Print durations and counts by quality class, colour and annotation."""
    counted = options.counted.upper().replace(",", " ").split()
    print(*statistics.tables(read_sequences(options.table), counted), sep="\n")


def _simulate_rig(options: argparse.Namespace) -> None:
    """Write what a simulated rig records of four people in suits, and its config."""
    simulate_rig(options.out, options.frames, options.seed, options.small)
    config = quoted(str(options.out / "config.yaml"))
    print(f"Wrote a simulated rig. Run: python -m recordings label {config}")
