"""The `evaluate` command, whichever way it is called."""

import argparse
import gc
import json
import sys
from typing import NoReturn

import evaluator
from evaluator import table
from evaluator.errors import InvalidInput
from evaluator.protocols import PROTOCOLS

DESCRIPTION = "Score a submission against ground truth with HOTA, CLEAR and Identity."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", metavar="TRUTH", help="JSON, or a folder or zip of MOTS text")
    parser.add_argument(
        "submission", metavar="SUBMISSION", help="in the same format; plain, gzipped or zipped"
    )
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")
    parser.add_argument(
        "--protocol", choices=PROTOCOLS, help="default: standard for JSON, mots for MOTS text"
    )
    parser.add_argument(
        "--sequences",
        metavar="A,B",
        type=lambda text: text.replace(",", " ").split(),
        help="score only these sequences",
    )
    parser.add_argument(
        "--cross-check", action="store_true", help="score with TrackEval too; fail on a difference"
    )


def build_parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=DESCRIPTION)
    add_arguments(parser)
    return parser


def main(arguments: list[str], program: str) -> NoReturn:
    """Run as a whole process."""
    # Nearly every object lives until the exit, so collecting garbage would only cost time.
    gc.disable()
    status = run(build_parser(program).parse_args(arguments))
    gc.freeze()
    sys.exit(status)


def run(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    from evaluator.jit import announce_compiling

    try:
        with announce_compiling():
            _score(options)
    except InvalidInput as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _score(options: argparse.Namespace) -> None:
    truth = evaluator.load_ground_truth(options.truth)
    report = evaluator.evaluate(truth, options.submission, options.protocol, options.sequences)
    for warning in report.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if options.cross_check:
        _cross_check(report, options.truth, options.submission)
    if options.json:
        print(json.dumps(report.to_dict(), indent=2))
        return
    print(table.report_table(report))
    if options.protocol is None and truth.is_mousesis_text:
        toolkit = evaluator.evaluate(truth, options.submission, "mousesis-2025", options.sequences)
        print(f"\nUnder mousesis-2025, as in published MouseSIS figures: {table.headline(toolkit)}")


def _cross_check(report: "evaluator.Report", truth: str, submission: str) -> None:
    from evaluator.crosscheck import differences

    if found := differences(report, truth, submission):
        raise InvalidInput("Cross-check failed: TrackEval gives other scores.", *found)
    print("Cross-check passed: TrackEval gives the same scores.", file=sys.stderr)
