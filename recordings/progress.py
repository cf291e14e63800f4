"""Warnings and progress bars. They go to stderr, and bars stay quiet for short work."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def warn(message: str) -> None:
    tqdm.write(f"Warning: {message}", file=sys.stderr)


def progress(
    work: str, items: Iterable[Any] | None = None, unit: str = "frames", total: float | None = None
) -> tqdm[Any]:
    """A bar over `items` or, without them, one that its `update` moves on."""
    seconds = 0.2 if sys.stderr.isatty() else 5  # a log needs fewer lines than a screen
    units: dict[str, Any] = {"unit": f" {unit}", "unit_scale": unit == "events"}
    return tqdm(items, work, total, delay=1, mininterval=seconds, **units)
