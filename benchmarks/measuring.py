"""Clocks, and the tables that results are printed in."""

import gc
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
SECONDS_PER_CONTESTANT = 2

# A child starts with its parent's peak, so a small process of its own has to start it.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contestants: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Median seconds. Contestants take turns for three rounds, and quick ones repeat in each."""
    gc.collect()
    gc.freeze()  # or each would pay for collecting among the others' ground truth
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(3):
        for name, work in contestants.items():
            end = time.perf_counter() + SECONDS_PER_CONTESTANT / 3
            while time.perf_counter() < end:
                times[name].append(seconds(work))
    gc.unfreeze()
    return {name: statistics.median(values) for name, values in times.items()}


def python(*arguments: object, **environment: str) -> str:
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        line, cwd=ROOT, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def peak_megabytes(*arguments: object) -> float:
    return int(python("-c", PEAK, sys.executable, *arguments)) * 1024 / 1e6


@contextmanager
def on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


class Targets:
    def __init__(self) -> None:
        self.rows: list[dict[str, str]] = []

    def at_least(self, work: str, value: float, target: float, unit: str = "x") -> None:
        self._add(work, value, f"at least {target:.4g}{unit}", unit, value >= target)

    def at_most(self, work: str, value: float, target: float, unit: str = "x") -> None:
        self._add(work, value, f"at most {target:.4g}{unit}", unit, value <= target)

    def _add(self, work: str, value: float, target: str, unit: str, met: bool) -> None:
        verdict = "met" if met else "**missed**"
        self.rows.append(
            {
                "Work": work,
                "Target": target,
                "Measured": f"{value:.{2 if value < 1 else 1}f}{unit}",
                "": verdict,
            }
        )
