"""Results' combined scores over a choice of sequences, kept so that lists read no tallies."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import evaluator
from sischallenge.challenges.models import Result, Submission

Scores = dict[str, float]

BATCH = 20


def report_on(result: Result, sequences: Iterable[str] | None, protocol: str) -> evaluator.Report:
    return evaluator.Report.from_tallies(protocol, result.tallies, sequences)


def add(result: Result, protocol: str, *choices: list[str]) -> None:
    report = report_on(result, None, protocol)
    for sequences in filter(None, choices):
        if key_of(sequences, True) not in result.totals:
            part = report.only(set(sequences))
            result.totals |= {
                key_of(sequences): part.combined,
                key_of(sequences, True): part.class_scores,
            }


def of(
    submissions: Iterable[Submission | int], truth: int | None, protocol: str,
    sequences: list[str], metric: str = "", by_class: bool = False,
) -> dict[int, Any]:  # fmt: skip
    """Each submission's scores, just one, or those of each class. What is missing is added."""
    key = key_of(sequences, by_class)
    results = Result.objects.filter(submission__in=submissions, ground_truth=truth)
    found = dict(
        results.values_list("submission", "__".join(filter(None, ["totals", key, metric])))
    )
    missing = [number for number, value in found.items() if value is None]
    for start in range(0, len(missing), BATCH):
        batch = list(results.filter(submission__in=missing[start : start + BATCH]))
        for result in batch:
            add(result, protocol, sequences)
            scores = result.totals[key]
            found[result.submission_id] = scores[metric] if metric else scores
        Result.objects.bulk_update(batch, ["totals"])
    return {number: value for number, value in found.items() if value is not None}


def key_of(sequences: list[str], by_class: bool = False) -> str:
    """With a letter, since Django takes a key of digits for a place in a list."""
    return ("c" if by_class else "s") + hashlib.sha256(json.dumps(sequences).encode()).hexdigest()[
        :24
    ]
