"""Results' combined scores over a choice of sequences, kept so that lists read no tallies."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import evaluator
from sischallenge.challenges.models import Result, Submission

Scores = dict[str, float]
Submissions = Iterable[Submission | int]

BATCH = 20
COMBINED, CLASSES = "s", "c"  # keys begin so, since Django takes digits for a place in a list


def report_on(result: Result, sequences: Iterable[str] | None, protocol: str) -> evaluator.Report:
    return evaluator.Report.from_tallies(protocol, result.tallies, sequences)


def add(result: Result, protocol: str, *choices: list[str]) -> None:
    report = report_on(result, None, protocol)
    for sequences in filter(None, choices):
        if key_of(sequences, CLASSES) not in result.totals:
            part = report.only(set(sequences))
            result.totals |= {
                key_of(sequences): part.combined,
                key_of(sequences, CLASSES): part.class_scores,
            }


def combined(
    submissions: Submissions, truth: int | None, protocol: str, sequences: list[str]
) -> dict[int, Scores]:
    return _read(submissions, truth, protocol, sequences, key_of(sequences))


def of_metric(
    submissions: Submissions, truth: int | None, protocol: str, sequences: list[str], metric: str
) -> dict[int, float]:
    return _read(submissions, truth, protocol, sequences, f"{key_of(sequences)}__{metric}")


def by_class(
    submissions: Submissions, truth: int | None, protocol: str, sequences: list[str]
) -> dict[int, dict[str, Scores]]:
    return _read(submissions, truth, protocol, sequences, key_of(sequences, CLASSES))


def key_of(sequences: list[str], kind: str = COMBINED) -> str:
    return kind + hashlib.sha256(json.dumps(sequences).encode()).hexdigest()[:24]


def _read(
    submissions: Submissions, truth: int | None, protocol: str, sequences: list[str], path: str
) -> dict[int, Any]:
    """What each one's totals hold at `path`. Totals that are missing are added."""
    results = Result.objects.filter(ground_truth=truth)
    values = results.values_list("submission", f"totals__{path}")
    found = dict(values.filter(submission__in=submissions))
    missing = [number for number, value in found.items() if value is None]
    for start in range(0, len(missing), BATCH):
        batch = list(results.filter(submission__in=missing[start : start + BATCH]))
        for result in batch:
            add(result, protocol, sequences)
        Result.objects.bulk_update(batch, ["totals"])
        found |= dict(values.filter(pk__in=[one.pk for one in batch]))
    return {number: value for number, value in found.items() if value is not None}
