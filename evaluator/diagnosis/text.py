"""A diagnosis as the command prints it."""

from evaluator.diagnosis import Diagnosis
from evaluator.reports.table import format_gain, format_score

FIXES = {
    "identities": "Perfect identities",
    "false": "No false masks",
    "misses": "No misses",
    "outlines": "Perfect outlines",
}


def diagnosis_text(diagnosis: Diagnosis) -> str:
    lines = ["", f"{'error':<7} {'sequence':<10} {'frames':<14} {'object':<10} track"]
    for one in diagnosis.errors:
        frames = str(one.first_frame) + f" to {one.last_frame}" * (one.frames > 1)
        truth, track = ("" if name is None else name for name in (one.truth_id, one.track_id))
        lines.append(f"{one.kind:<7} {one.sequence:<10} {frames:<14} {truth:<10} {track}".rstrip())
    lines += ["", "What would help most:"]
    for fix, hota in sorted(diagnosis.what_if.items(), key=lambda item: -item[1]):
        gain = format_gain(hota - diagnosis.report.combined["HOTA"])
        lines.append(f"  {FIXES[fix]:<20} HOTA {format_score(hota):>6} ({gain})")
    return "\n".join(lines)
