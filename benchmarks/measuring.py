"""Clocks, and the tables that results are printed in."""

import gc
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SECONDS_PER_TURN, ENOUGH = 0.3, 4

# A child starts with its parent's peak, so a small process of its own has to start it.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Taken(NamedTuple):
    wall: float
    cpu: float  # of all threads and processes

    def __str__(self) -> str:
        return f"{duration(self.wall)} / {duration(self.cpu)}"


def own_cpu() -> float:
    """With that of the children that have ended."""
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(one.ru_utime + one.ru_stime for one in uses)


def once(work: Callable[[], object], cpu: Callable[[], float] = own_cpu) -> Taken:
    used, start = cpu(), time.perf_counter()
    work()
    return Taken(time.perf_counter() - start, cpu() - used)


def seconds(work: Callable[[], object]) -> float:
    return once(work).wall


def median(runs: Iterable[Taken]) -> Taken:
    return Taken(*map(statistics.median, zip(*runs, strict=True)))


def timed(contestants: Mapping[str, Callable[[], object]]) -> dict[str, Taken]:
    """They take turns for three rounds. Quick ones repeat in each, and slow ones drop out."""
    gc.collect()
    gc.freeze()  # or each would pay for collecting among the others' ground truth
    runs: dict[str, list[Taken]] = {name: [] for name in contestants}
    for _ in range(3):
        for name, work in contestants.items():
            end = time.perf_counter() + SECONDS_PER_TURN
            while time.perf_counter() < end and sum(one.wall for one in runs[name]) < ENOUGH:
                runs[name].append(once(work))
    gc.unfreeze()
    return {name: median(own) for name, own in runs.items()}


def race(contestants: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    return {name: taken.wall for name, taken in timed(contestants).items()}


def python(*arguments: object, **environment: str) -> str:
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        line, cwd=ROOT, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def peak_megabytes(*arguments: object) -> float:
    return int(python("-c", PEAK, sys.executable, *arguments)) * 1024 / 1e6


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
