"""Warnings and progress bars. They go to stderr, and bars stay quiet for short work."""

import sys
from collections.abc import Iterable
from typing import Any, NoReturn, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def warn(message: str) -> None:
    tqdm.write(f"Warning: {message}", file=sys.stderr)


def progress(
    work: str, items: Iterable[Item], unit: str = "frames", total: int | None = None
) -> "tqdm[Item]":
    return tqdm(items, total=total, **_style(work, unit))


def counter(work: str, unit: str, total: float | None = None) -> "tqdm[NoReturn]":
    """A bar that its `update` moves on."""
    return tqdm(total=total, **_style(work, unit))


def _style(work: str, unit: str) -> dict[str, Any]:
    seconds = 0.2 if sys.stderr.isatty() else 5  # a log needs fewer lines than a screen
    units = {"unit": f" {unit}", "unit_scale": unit == "events"}
    return {"desc": work, "delay": 1, "mininterval": seconds} | units
