"""A diagnosis as plain data: all that a page needs, and nothing left to compute."""

from typing import Any

import msgspec

from evaluator.diagnosis import Diagnosis, charts
from evaluator.diagnosis.errors import Error
from evaluator.diagnosis.objects import Curves
from evaluator.diagnosis.viewer import pack_masks
from evaluator.protocols import PROTOCOLS
from evaluator.support.parallel import on_threads


class Findings(msgspec.Struct, frozen=True):
    tallies: list[dict[str, Any]]  # the scores that the rest explains
    errors: list[Error]
    what_if: dict[str, float]
    best_threshold: float | None
    timeline: charts.Timeline | None
    masks: dict[str, bytes]  # by sequence; none for events, whose places are not read
    curves: list[Curves]


def findings_of(diagnosis: Diagnosis) -> Findings:
    errors: dict[str, list[Error]] = {sequence: [] for sequence in diagnosis.matches}
    for error in diagnosis.errors:
        errors[error.sequence].append(error)
    classes = {sequence: list(one.values()) for sequence, one in diagnosis.matches.items()}
    rules = PROTOCOLS[diagnosis.report.protocol]
    drawn = [] if rules.per_event else list(diagnosis.manifest.sequences)
    everything = [one for group in classes.values() for one in group]
    timeline = charts.timeline(everything) if rules.is_tracking else None
    masks = on_threads(lambda one: pack_masks(one, classes[one.id], errors[one.id]), drawn)
    return Findings(
        diagnosis.report.to_tallies(),
        diagnosis.errors,
        diagnosis.what_if,
        diagnosis.best_threshold,
        timeline,
        {one.id: packed for one, packed in zip(drawn, masks, strict=True)},
        diagnosis.curves,
    )
