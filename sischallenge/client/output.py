"""Answers as text. Other people's names are cleaned of what could steer a terminal."""

from typing import Any

from evaluator.errors import shown
from evaluator.reports.table import HEADLINE, format_score


def submission(found: dict[str, Any], url: str) -> str:
    place = "/".join(filter(None, [found["challenge"], found["phase"], found["division"]]))
    page = f"{url}/submissions/{found['id']}/"
    lines = [f"Submission {found['id']} to {place} is {found['status']}: {page}"]
    lines += [f"Warning: {warning}" for warning in found["warnings"]]
    if found.get("removed"):
        lines.append("The organizers have taken it off the leaderboard.")
    if found["error"]:
        lines.append(found["error"])
    if scores := found["scores"]:
        rows = [*scores["sequences"].items(), ("combined", scores["combined"])]
        if len(scores["classes"]) > 1 and "pooled" in scores:
            rows.append(("pooled", scores["pooled"]))
        lines += ["", _table(["Sequence"], [([name], row) for name, row in rows])]
    elif found["status"] == "scored":
        lines.append("Its scores are hidden until the final leaderboard is revealed.")
    return "\n".join(lines)


def submissions(found: list[dict[str, Any]]) -> str:
    names = ["id", "challenge", "phase", "division", "method", "status"]
    rows = [
        ([one[name] for name in names], one["scores"] and one["scores"]["combined"])
        for one in found
    ]
    return _table([name.capitalize() for name in names], rows) if rows else "No submission yet."


def leaderboard(board: dict[str, Any]) -> str:
    entries = sorted(
        board["entries"] + board["references"],
        key=lambda one: (one["division"] or "", -one["scores"]["HOTA"]),
    )
    rows = [
        ([one["division"], one["rank"] or "ref", one["team"], one["method"]], one["scores"])
        for one in entries
    ]
    if not rows:
        return (
            "No entry yet." if board["sequences"] else "Every sequence is private until the reveal."
        )
    heading = f"Protocol {board['protocol']}, sequences {', '.join(board['sequences'])}"
    return f"{heading}\n\n{_table(['Division', 'Rank', 'Team', 'Method'], rows)}"


def _table(titles: list[str], rows: list[tuple[list[Any], dict[str, float] | None]]) -> str:
    """Columns of text, less the empty ones, and then the scores."""
    texts = [titles, *([shown(cell or "", 40) for cell in cells] for cells, _ in rows)]
    widths = [
        max(map(len, column)) if any(column[1:]) else 0 for column in zip(*texts, strict=True)
    ]
    numbers = [
        HEADLINE,
        *([format_score(row[name]) if row else "-" for name in HEADLINE] for _, row in rows),
    ]
    return "\n".join(
        "".join(cell.ljust(width + 2) for cell, width in zip(cells, widths, strict=True) if width)
        + "".join(number.rjust(8) for number in scores)
        for cells, scores in zip(texts, numbers, strict=True)
    )
