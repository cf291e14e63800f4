"""Answers as text. Other people's names are cleaned of what could steer a terminal."""

from typing import Any

from evaluator.errors import listed, shown
from evaluator.protocols import PROTOCOLS
from evaluator.reports.table import format_score
from sischallenge.client.site import Failure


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
        table = _table(["Sequence"], [([name], row) for name, row in rows], _headline([found]))
        lines += ["", table]
    elif found["status"] == "scored":
        lines.append("Its scores are hidden until the final leaderboard is revealed.")
    return "\n".join(lines)


def submissions(found: list[dict[str, Any]]) -> str:
    if not found:
        return "No submission yet."
    names = ["id", "challenge", "phase", "division", "method", "status"]
    rows = [
        ([one[name] for name in names], one["scores"] and one["scores"]["combined"])
        for one in found
    ]
    return _table([name.capitalize() for name in names], rows, _headline(found))


def leaderboard(board: dict[str, Any]) -> str:
    metrics = _headline([board])
    entries = sorted(
        board["entries"] + board["references"],
        key=lambda one: (one["division"] or "", -one["scores"][metrics[0]]),
    )
    rows = [
        ([one["division"], one["rank"] or "ref", one["team"], one["method"]], one["scores"])
        for one in entries
    ]
    heading = f"Protocol {board['protocol']}, sequences {listed(board['sequences'])}"
    heading += f", class {shown(board['class'])}" if board["class"] else ""
    if rows:
        parts = [heading, _table(["Division", "Rank", "Team", "Method"], rows, metrics)]
    elif board["updating"]:
        parts = []
    elif board["sequences"]:
        parts = ["No team has an entry yet."]
    else:
        parts = ["Every sequence is private until the reveal."]
    if board["updating"]:
        parts.append("This leaderboard is being updated. Ask again in a moment.")
    if published := [([one["division"], one["name"]], one["scores"]) for one in board["published"]]:
        parts.append(_table(["Division", "Published, not scored here"], published, metrics))
    return "\n\n".join(parts)


def sheet(questions: list[dict[str, Any]]) -> str:
    lines = []
    for one in questions:
        kind = " / ".join(one["options"]) or one["kind"]
        readers = "public" if one["public"] else "for organizers"
        required = ", required" if one["required"] else ""
        lines += [f"{one['slug']}: {one['title']} ({kind}, {readers}{required})"]
        lines += [f"  {one['answer'] or 'No answer yet.'}"]
    return "\n".join(lines) or "There are no questions."


def _headline(answers: list[dict[str, Any]]) -> list[str]:
    rules = dict.fromkeys((one["protocol"] or "standard", one["ranked_by"]) for one in answers)
    if unknown := {name for name, _ in rules} - PROTOCOLS.keys():
        raise Failure(f"This version knows no protocol {listed(unknown)}. Get a new starter kit.")
    columns = (PROTOCOLS[name].columns.led_by(metric) for name, metric in rules)
    return list(dict.fromkeys(name for one in columns for name in one.headline))


def _table(titles: list[str], rows: list[tuple[list[Any], Any]], metrics: list[str]) -> str:
    """Columns of text, less the empty ones, and then the scores."""
    texts = [titles, *([shown(cell or "", 40) for cell in cells] for cells, _ in rows)]
    widths = [
        max(map(len, column)) if any(column[1:]) else 0 for column in zip(*texts, strict=True)
    ]
    numbers = [
        metrics,
        *(
            [format_score(row[name]) if name in (row or ()) else "-" for name in metrics]
            for _, row in rows
        ),
    ]
    return "\n".join(
        "".join(cell.ljust(width + 2) for cell, width in zip(cells, widths, strict=True) if width)
        + "".join(number.rjust(max(8, 1 + max(map(len, metrics)))) for number in scores)
        for cells, scores in zip(texts, numbers, strict=True)
    )
