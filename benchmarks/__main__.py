import argparse
import os
import platform
from importlib.metadata import version

from benchmarks import scoring
from benchmarks.measuring import Targets, print_table

REPORTED_SEED = 1000  # tune on others, so that the published figures stay honest

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown.")
parser.add_argument("--only", nargs="+", choices=scoring.INPUTS, default=scoring.INPUTS)
parser.add_argument("--seed", type=int, default=REPORTED_SEED)
options = parser.parse_args()

packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "trackeval", "motrics"))
print(
    f"Seed {options.seed}, {os.cpu_count()} cores, Python {platform.python_version()}, {packages}."
)
targets = Targets()
scoring.run(options.only, options.seed, targets)
print_table("Targets", targets.rows)
