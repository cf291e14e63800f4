"""The `evaluate` command, whichever way it is called."""

import argparse
import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import evaluator
from evaluator import table
from evaluator.errors import InvalidInput
from evaluator.protocols import PROTOCOLS

if TYPE_CHECKING:
    from evaluator import GroundTruth, Report

DESCRIPTION = "Score a submission against ground truth with HOTA, CLEAR and Identity."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", metavar="TRUTH", help="JSON, or a folder or zip of MOTS text")
    parser.add_argument(
        "submissions",
        metavar="SUBMISSION",
        nargs="+",
        help="in the same format; plain, gzipped or zipped. Several are compared in one table",
    )
    parser.add_argument(
        "--csv", metavar="FILE.csv", type=_csv_path, help="also write each one's combined scores"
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
    status = run(build_parser(program).parse_intermixed_args(arguments))
    gc.freeze()
    sys.exit(status)


def run(options: argparse.Namespace) -> int:
    """Returns the exit status. One refused submission does not stop the others."""
    from evaluator.jit import announce_compiling

    with announce_compiling():
        try:
            truth = evaluator.load_ground_truth(options.truth)
            paths = dict.fromkeys(options.submissions)
            reports = {path: report for path in paths if (report := _score(truth, path, options))}
            if reports:
                _print(truth, reports, options)
            if reports and options.csv:
                options.csv.write_text(table.comparison_csv(reports), "utf-8", newline="")
        except (InvalidInput, OSError) as error:
            print(error, file=sys.stderr)
            return 1
    return 0 if len(reports) == len(paths) else 1


def _csv_path(text: str) -> Path:
    if not text.lower().endswith(".csv"):  # or `--csv a.json b.json` would overwrite a submission
        raise argparse.ArgumentTypeError("name the file to write, ending in .csv")
    return Path(text)


def _score(truth: "GroundTruth", path: str, options: argparse.Namespace) -> "Report | None":
    def say(message: object) -> None:
        print(f"{path}: {message}" if len(options.submissions) > 1 else message, file=sys.stderr)

    try:
        report = evaluator.evaluate(truth, path, options.protocol, options.sequences)
        for warning in report.warnings:
            say(f"Warning: {warning}")
        if options.cross_check:
            from evaluator.crosscheck import differences

            if found := differences(report, options.truth, path):
                raise InvalidInput("Cross-check failed: TrackEval gives other scores.", *found)
            say("Cross-check passed: TrackEval gives the same scores.")
    except InvalidInput as error:
        say(error)
        return None
    return report


def _print(truth: "GroundTruth", reports: dict[str, "Report"], options: argparse.Namespace) -> None:
    several = len(options.submissions) > 1
    first = next(iter(reports))
    if options.json:
        documents = {path: report.to_dict() for path, report in reports.items()}
        print(json.dumps(documents if several else documents[first], indent=2))
        return
    print(table.comparison_table(reports) if several else table.report_table(reports[first]))
    if options.protocol is None and truth.is_mousesis_text:
        print()
        for path in reports:
            toolkit = evaluator.evaluate(truth, path, "mousesis-2025", options.sequences)
            print(
                "Under mousesis-2025, as in published MouseSIS figures: "
                + (f"{path}: " if several else "")
                + table.headline(toolkit)
            )
