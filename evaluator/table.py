"""Reports as text. Rates are printed in percent."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaluator.report import Report

COLUMNS = ("HOTA", "DetA", "AssA", "LocA", "MOTA", "IDF1", "IDSW", "CLR_FN", "CLR_FP")
HEADLINE = ("HOTA", "MOTA", "IDF1")


def format_score(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{100 * value:.2f}"


def headline(report: "Report") -> str:
    return ", ".join(f"{name} {format_score(report.combined[name])}" for name in HEADLINE)


def report_table(report: "Report") -> str:
    """A block for each class, and one over all classes where there are several."""
    blocks = [
        (name, [*scores["sequences"].items(), ("combined", scores["combined"])])
        for name, scores in report.classes.items()
    ]
    if len(blocks) > 1:
        blocks.append(("all classes", [("combined", report.combined)]))
    return _layout(report.protocol, blocks)


def _layout(protocol: str, blocks: list[tuple[str, list[tuple[str, dict[str, float]]]]]) -> str:
    width = max(len(label) for title, rows in blocks for label in [title, *dict(rows)])
    lines = [f"Protocol: {protocol}. Rates are in percent."]
    for title, rows in blocks:
        header = title.ljust(width) + "".join(f" {name:>7}" for name in COLUMNS)
        lines += ["", header, "-" * len(header)]
        for label, scores in rows:
            cells = (f" {format_score(scores[name]):>7}" for name in COLUMNS)
            lines.append(label.ljust(width) + "".join(cells))
    return "\n".join(lines)
