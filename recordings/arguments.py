"""What the command lines of `recordings` and `baseline` share."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from typing import Any

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.support.extras import advice_for
from evaluator.support.jit import announce_compiling

Command = Callable[[argparse.Namespace], None]


def command(commands: Any, name: str, run: Command) -> Callable[..., object]:
    """Adds a command that its function's docstring describes. Returns its `add_argument`."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__
    )
    parser.set_defaults(run=run)
    return parser.add_argument


def run(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    """Calls the chosen command's `run`. Returns 0, or 1 after naming the cause of a refusal."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    options = parser.parse_args(arguments)
    try:
        with announce_compiling():
            options.run(options)
    except (InvalidInput, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(advice_for(error) or error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def within[Number: (int, float)](low: Number, high: float = math.inf) -> Callable[[str], Number]:
    """A number of the same type as `low`."""

    def number(text: str) -> Number:
        value = type(low)(text)
        if not (low <= value <= high and value < math.inf):
            bounds = f"from {low} to {high}" if high < math.inf else f"{low} or more"
            raise argparse.ArgumentTypeError(f"it must be {bounds}")
        return value

    return number


def frame_size(text: str) -> tuple[int, int]:
    """Height and width, from WIDTHxHEIGHT."""
    sides = re.fullmatch(r"([0-9]+)[xX\u00d7]([0-9]+)", text)
    if not sides:
        raise argparse.ArgumentTypeError("write it as WIDTHxHEIGHT, such as 1280x720")
    width, height = map(within(32, limits.FRAME_SIDE), sides.groups())
    return height, width
