"""Reports as text. Rates are printed in percent."""

import csv
import io
from collections.abc import Iterable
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


def comparison_table(reports: dict[str, "Report"]) -> str:
    """The combined scores of several submissions, best HOTA first."""
    protocol = next(iter(reports.values())).protocol
    rows = [(name, report.combined) for name, report in _best_first(reports)]
    return _layout(protocol, [("submission", rows)])


def comparison_csv(reports: dict[str, "Report"]) -> str:
    """The same with every metric, and with rates as unrounded fractions."""
    rows = [
        {"submission": name, "protocol": report.protocol, **report.combined}
        for name, report in _best_first(reports)
    ]
    return to_csv([list(rows[0]), *(row.values() for row in rows)])


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def _best_first(reports: dict[str, "Report"]) -> list[tuple[str, "Report"]]:
    return sorted(reports.items(), key=lambda item: -item[1].combined["HOTA"])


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
