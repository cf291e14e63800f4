"""What to say when an optional package is missing."""

import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import requires

from packaging.requirements import Requirement

EXTRAS = {
    "peft": "models",
    "safetensors": "models",
    "timm": "models",
    "torch": "models",
    "torchvision": "models",
    "transformers": "models",
    "ultralytics": "yolo",
}


def supplying(module: str | None) -> str | None:
    return EXTRAS.get((module or "").partition(".")[0])


def requirements(extra: str = "") -> list[str]:
    """Of the installed version: those of one extra or, by default, those that it always has."""
    every = map(Requirement, requires("sis-challenge") or [])
    return [
        f"{one.name}{one.specifier}"
        for one in every
        if (one.marker.evaluate({"extra": extra}) if one.marker else not extra)
    ]


def advice(preset: str, modules: Iterable[str | None]) -> str:
    extras = sorted({supplying(module) or "" for module in modules})
    packages = dict.fromkeys(package for extra in extras for package in requirements(extra))
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    licence = " Note that ultralytics is licensed under the AGPL." * ("yolo" in extras)
    return f"{preset} needs the extra {' and '.join(extras)}.{licence} Run:\n  {command}"
