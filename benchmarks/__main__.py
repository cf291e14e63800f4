import argparse
import os
import platform
from importlib.metadata import version

from benchmarks import (
    baselines,
    diagnosis,
    events,
    growth,
    interfaces,
    labelling,
    learning,
    many_videos,
    plain_loop,
    prompted,
    serving,
)
from benchmarks.measuring import Targets, print_table

REPORTED_SEED = 1000  # tune on others, so that the published figures stay honest
SUITES = [
    (interfaces.PARTS, interfaces.run),
    (growth.PARTS, growth.run),
    (serving.PARTS, serving.run),
    (many_videos.PARTS, many_videos.run),
    (diagnosis.PARTS, diagnosis.run),
    (events.PARTS, events.run),
    (labelling.PARTS, labelling.run),
    (baselines.PARTS, baselines.run),
    (plain_loop.PARTS, plain_loop.run),
    (prompted.PARTS, prompted.run),
    (learning.PARTS, learning.run),
]
PARTS = [part for parts, _ in SUITES for part in parts]
# These are too long to run unless asked for.
SLOW = ["emilmed", *plain_loop.PARTS, *prompted.PARTS, *learning.PARTS]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown.")
parser.add_argument(
    "--only", nargs="+", choices=PARTS, default=[one for one in PARTS if one not in SLOW]
)
parser.add_argument("--seed", type=int, default=REPORTED_SEED)
options = parser.parse_args()

packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "trackeval", "motrics"))
print(
    f"Seed {options.seed}, {os.cpu_count()} cores, Python {platform.python_version()}, {packages}."
)
targets = Targets()
for parts, run in SUITES:
    if chosen := [name for name in options.only if name in parts]:
        run(chosen, options.seed, targets)
if targets.rows:
    print_table("Targets", targets.rows)
