"""A diagnosis as the command prints it."""

from evaluator.diagnosis import Diagnosis
from evaluator.diagnosis.errors import Error
from evaluator.errors import shown
from evaluator.protocols import PROTOCOLS
from evaluator.reports.table import block, format_gain, format_score


def things(protocol: str) -> str:
    return "boxes" if PROTOCOLS[protocol].on_boxes else "masks"


def fixes(protocol: str) -> dict[str, str]:
    return {
        "identities": "Perfect identities",
        "false": f"No false {things(protocol)}",
        "misses": "No misses",
        "outlines": "Perfect outlines",
        "threshold": "The best least score",
    }


def diagnosis_text(diagnosis: Diagnosis) -> str:
    if PROTOCOLS[diagnosis.report.protocol].whole_tracks:
        return _whole_tracks(diagnosis.errors)
    if diagnosis.curves:
        rows = {f"{one.sequence} {one.truth_id}": one.scores for one in diagnosis.curves}
        return block("object, the worst first", rows, diagnosis.report.columns)
    lines = [
        "",
        f"{'error':<7} {'sequence':<16} {'frames':<14} {'object':<10} {'track':<12}   cost",
    ]
    for one in diagnosis.errors:
        frames = str(one.first_frame) + f" to {one.last_frame}" * (one.frames > 1)
        truth, track = ("" if name is None else name for name in (one.truth_id, one.track_id))
        track = f"{one.previous_track_id} to {track}" if one.kind == "switch" else track
        place = f"{one.kind:<7} {one.sequence:<16} {frames:<14}"
        lines.append(f"{place} {truth:<10} {track:<12} {format_score(one.cost):>6}")
    lines += ["", "What would help most:"] * bool(diagnosis.what_if)
    for fix, hota in sorted(diagnosis.what_if.items(), key=lambda item: -item[1]):
        gain = format_gain(hota - diagnosis.report.combined["HOTA"])
        lines.append(
            f"  {fixes(diagnosis.report.protocol)[fix]:<20} HOTA {format_score(hota):>6} ({gain})"
        )
        lines[-1] += f", with --min-score {diagnosis.best_threshold}" * (fix == "threshold")
    return "\n".join(lines)


def _whole_tracks(errors: list[Error]) -> str:
    lines = ["", f"{'error':<7} {'sequence':<10} {'class':<16} {'id':<10} {'score':<8}   cost"]
    for one in errors:
        name, score = (
            (one.truth_id, "") if one.score is None else (one.track_id, f"{one.score:.3g}")
        )
        place = f"{one.kind:<7} {one.sequence:<10} {shown(one.class_name):<16}"
        lines.append(f"{place} {name!s:<10} {score:<8} {format_score(one.cost):>6}")
    return "\n".join(lines)
