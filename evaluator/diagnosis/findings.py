"""A diagnosis as plain data: all that a page needs, and nothing left to compute."""

import msgspec

from evaluator.diagnosis import Diagnosis, charts
from evaluator.diagnosis.errors import Error
from evaluator.diagnosis.viewer import pack_masks
from evaluator.parallel import on_threads


class Findings(msgspec.Struct, frozen=True):
    errors: list[Error]
    what_if: dict[str, float]
    timeline: bytes
    objects_left_out: int  # of the timeline
    masks: dict[str, bytes]  # by sequence; none for events, whose places are not read


def findings_of(diagnosis: Diagnosis) -> Findings:
    errors: dict[str, list[Error]] = {sequence: [] for sequence in diagnosis.matches}
    for error in diagnosis.errors:
        errors[error.sequence].append(error)
    classes = {sequence: list(one.values()) for sequence, one in diagnosis.matches.items()}
    drawn = [] if diagnosis.report.protocol == "events" else list(classes)
    masks = on_threads(lambda name: pack_masks(classes[name], errors[name]), drawn)
    timeline = charts.timeline([one for group in classes.values() for one in group])
    return Findings(
        diagnosis.errors, diagnosis.what_if, *timeline, dict(zip(drawn, masks, strict=True))
    )
