"""The `evaluate` command, whichever way it is called."""

import argparse
import json
import math
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import evaluator
from evaluator.errors import InvalidInput
from evaluator.protocols import PROTOCOLS
from evaluator.reports import table
from evaluator.support.extras import advice_for
from evaluator.support.process import hurry

if TYPE_CHECKING:
    from evaluator import GroundTruth, Report
    from evaluator.diagnosis import Diagnosis
    from evaluator.reports.bootstrap import Verdict
    from evaluator.reports.conditions import Tags

PUBLISHED = "mousesis-2025"
DESCRIPTION = "Score tracks against ground truth: HOTA, CLEAR and Identity, video AP, or J and F."


class Outcome(NamedTuple):
    report: Report
    diagnosis: Diagnosis | None
    as_published: str = ""  # the outcome under the protocol of MouseSIS's published figures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "truth",
        metavar="TRUTH",
        help="JSON, or a folder or zip of MOTS text, PNG masks, MOT boxes or HDF5 event labels",
    )
    parser.add_argument(
        "submissions",
        metavar="SUBMISSION",
        nargs="+",
        help="in any of those formats, or an .npz for events; plain, gzipped or zipped. "
        "Several are compared in one table",
    )
    parser.add_argument(
        "--csv",
        metavar="FILE.csv",
        type=partial(_file_to_write, ".csv"),
        help="also write each one's combined scores",
    )
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")
    parser.add_argument(
        "--protocol", choices=PROTOCOLS, help="default: the format's own, such as standard"
    )
    parser.add_argument(
        "--sequences",
        metavar="A,B",
        type=lambda text: text.replace(",", " ").split(),
        help="score only these sequences",
    )
    parser.add_argument(
        "--min-score", metavar="X", type=_number, help="leave out tracks or boxes scored below X"
    )
    parser.add_argument(
        "--per-sequence", action="store_true", help="print all rows of sequences, and of objects"
    )
    parser.add_argument(
        "--cross-check", action="store_true", help="score with TrackEval too; fail on a difference"
    )
    add = parser.add_argument_group("diagnosis").add_argument
    add("--errors", action="store_true", help="list switches, misses and false masks too")
    add(
        "--report",
        metavar="FILE.html",
        type=partial(_file_to_write, ".html"),
        help="write charts, errors and a frame viewer as one file, or compare the submissions",
    )
    add("--frames", metavar="DIR", help="for the report: a folder or zip of SEQUENCE/NUMBER.jpg")
    add("--tags", metavar="FILE", type=Path, help="scores by condition: YAML, or a challenge.yaml")


def build_parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=DESCRIPTION)
    add_arguments(parser)
    return parser


def main(arguments: list[str], program: str) -> NoReturn:
    """Run as a whole process."""
    hurry()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run(build_parser(program).parse_intermixed_args(arguments)))


def run(options: argparse.Namespace) -> int:
    """Runs the command and returns its exit status. A refused submission stops no other."""
    from evaluator.support.jit import announce_compiling

    paths = dict.fromkeys(options.submissions)
    if options.frames and not options.report:
        print("--frames needs --report.", file=sys.stderr)
        return 2
    with announce_compiling():
        try:
            truth = evaluator.load_ground_truth(options.truth)
            outcomes = {path: found for path in paths if (found := _score(truth, path, options))}
            if outcomes:
                _output(truth, outcomes, options)
        except (InvalidInput, OSError) as error:
            print(error, file=sys.stderr)
            return 1
        except ModuleNotFoundError as error:
            print(advice_for(error) or error, file=sys.stderr)
            return 1
    return 0 if len(outcomes) == len(paths) else 1


def _file_to_write(suffix: str, text: str) -> Path:
    if not text.lower().endswith(suffix):  # or `--csv a.json b.json` would overwrite a submission
        raise argparse.ArgumentTypeError(f"name the file to write, ending in {suffix}")
    return Path(text)


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError("give a number, such as 0.05")


def _score(truth: GroundTruth, path: str, options: argparse.Namespace) -> Outcome | None:
    def say(message: object) -> None:
        print(f"{path}: {message}" if len(options.submissions) > 1 else message, file=sys.stderr)

    try:
        outcome = _outcome(truth, path, options)
        report = outcome.report
        for warning in report.warnings:
            say(f"Warning: {warning}")
        if options.cross_check:
            from evaluator.crosscheck.comparing import differences

            if found := differences(report, options.truth, path, options.min_score):
                raise InvalidInput("Cross-check failed: TrackEval gives other scores.", *found)
            say("Cross-check passed: TrackEval gives the same scores.")
    except InvalidInput as error:
        say(error)
        return None
    return outcome


def _outcome(truth: GroundTruth, path: str, options: argparse.Namespace) -> Outcome:
    from evaluator.scoring import evaluate_under

    inputs = truth, path, options.protocol, options.sequences, options.min_score
    diagnosis = evaluator.diagnose(*inputs) if options.errors or options.report else None
    as_published = ""
    if options.protocol is None and truth.is_mousesis_text and not options.json:
        protocols: list[str | None] = [PUBLISHED] if diagnosis else [None, PUBLISHED]
        try:
            reports = evaluate_under(protocols, truth, path, options.sequences, options.min_score)
            report = diagnosis.report if diagnosis else reports[0]
            return Outcome(report, diagnosis, table.headline(reports[-1]))
        except InvalidInput as error:  # it counts empty masks, so it alone can find too many
            as_published = f"refused. {error}"
    report = diagnosis.report if diagnosis else evaluator.evaluate(*inputs)
    return Outcome(report, diagnosis, as_published)


def _output(truth: GroundTruth, outcomes: dict[str, Outcome], options: argparse.Namespace) -> None:
    tags: Tags = {}
    if options.tags:
        from evaluator.reports.conditions import read_tags

        tags = read_tags(options.tags, truth.manifest)
    if options.json:
        documents = {path: _document(one, tags, options.errors) for path, one in outcomes.items()}
        for path, one in _verdicts(outcomes).items():
            documents[path] |= {
                "interval": one.interval,
                "differs_from_best": one.differs_from_best,
            }
        several = len(options.submissions) > 1
        print(json.dumps(documents if several else next(iter(documents.values())), indent=2))
    else:
        _print_tables(outcomes, tags, options)
    if options.csv:
        reports = {path: one.report for path, one in outcomes.items()}
        options.csv.write_text(table.comparison_csv(reports), "utf-8", newline="")
    if options.report:
        from evaluator.diagnosis.page import write_report

        diagnoses = {path: one.diagnosis for path, one in outcomes.items() if one.diagnosis}
        write_report(options.report, diagnoses, tags, options.frames, truth.manifest)
        print(f"Wrote {options.report}.", file=sys.stderr)


def _verdicts(outcomes: dict[str, Outcome]) -> dict[str, Verdict]:
    from evaluator.reports.bootstrap import against_the_best

    reports = {path: one.report for path, one in outcomes.items()}
    return against_the_best(reports) if len(reports) > 1 else {}


def _document(outcome: Outcome, tags: Tags, with_errors: bool) -> dict[str, object]:
    report, diagnosis, _ = outcome
    document = diagnosis.to_dict() if diagnosis and with_errors else report.to_dict()
    return document | {"conditions": report.by_condition(tags)} if tags else document


def _print_tables(outcomes: dict[str, Outcome], tags: Tags, options: argparse.Namespace) -> None:
    several = len(options.submissions) > 1
    reports = {path: one.report for path, one in outcomes.items()}
    if several:
        print(table.comparison_table(reports))
    if len(reports) > 1:
        print(
            table.verdict_table(_verdicts(outcomes), next(iter(reports.values())).columns.ranked_by)
        )
    for path, (report, diagnosis, _) in outcomes.items():
        if options.per_sequence or not several:
            print(f"\n{path}:\n" * several + table.report_table(report, options.per_sequence))
        if tags:
            title = f"{path}, by condition" if several else "condition"
            print(table.block(title, report.by_condition(tags), report.columns))
        if diagnosis and options.errors:
            from evaluator.diagnosis.text import diagnosis_text

            print(f"\n{path}:" * several + diagnosis_text(diagnosis))
    if lines := [
        f"Under {PUBLISHED}, as in published MouseSIS figures: "
        + f"{path}: " * several
        + one.as_published
        for path, one in outcomes.items()
        if one.as_published
    ]:
        print("", *lines, sep="\n")
