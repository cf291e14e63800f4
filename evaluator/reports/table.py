"""Reports as text. Rates are printed in percent."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from evaluator.errors import shown
from evaluator.protocols import Columns

if TYPE_CHECKING:
    from evaluator.reports.bootstrap import Verdict
    from evaluator.reports.report import Report

Rows = list[tuple[str, dict[str, float]]]

MOST_LINES = 80  # about two screens
TOTALS = (
    "combined ranks: it is the mean of the classes that have true objects.\n"
    "pooled takes all classes as one, so a false mask costs in any class."
)


def format_score(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{100 * value:.2f}"


def format_published(value: float) -> str:
    """With no more digits than its source gave."""
    return str(value) if isinstance(value, int) else f"{100 * value:g}"


def format_gain(value: float) -> str:
    return f"{100 * value:+.2f}"


def format_interval(ends: tuple[float, float]) -> str:
    return f"{100 * ends[0]:.1f} to {100 * ends[1]:.1f}"


def format_ranks(ends: tuple[float, ...]) -> str:
    """A range of ranks as text. `ends` begins with the best and the worst."""
    return "\N{EN DASH}".join(map(str, dict.fromkeys(ends[:2])))


def headline(report: Report) -> str:
    return ", ".join(
        f"{name} {format_score(report.combined[name])}" for name in report.columns.headline
    )


def report_table(report: Report, per_sequence: bool = False) -> str:
    """The classes and the totals, and the sequences if they are few or asked for."""
    lines = sum(len(own) + 4 for own in report.by_class.values())
    fits = per_sequence or max(lines, len(report.by_sequence)) <= MOST_LINES
    if len(report.by_class) < 2:
        sequences = _sequences(report, per_sequence) if fits else []
        title = next(iter(report.by_class), "no masks")
        text = _layout(report, [(title, [*sequences, ("combined", report.combined)])])
    else:
        parts = _class_blocks(report) if fits else [("class", list(report.class_scores.items()))]
        totals = [("combined", rates_of(report.combined)), ("pooled", report.pooled)]
        text = _layout(report, [*parts, ("all classes", totals)]) + f"\n\n{TOTALS}"
    return text if fits else f"{text}\n\nAdd --per-sequence for the rows of each sequence."


def rates_of(scores: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in scores.items() if isinstance(value, float)}


def comparison_table(reports: dict[str, Report]) -> str:
    """The totals of several submissions, the best first."""
    first, ranked = next(iter(reports.values())), _best_first(reports)
    if not _have_classes(reports):
        return _layout(first, [("submission", [(name, one.combined) for name, one in ranked])])
    blocks = [
        ("combined", [(name, rates_of(one.combined)) for name, one in ranked]),
        ("pooled", [(name, one.pooled) for name, one in ranked]),
    ]
    return f"{_layout(first, blocks)}\n\n{TOTALS}"


def verdict_table(verdicts: Mapping[str, Verdict], metric: str) -> str:
    if not verdicts:
        return "\nOne sequence cannot tell whether a lead is real."
    width = max(len(shown(name, 200)) for name in ["submission", *verdicts])
    header = f"{'submission':<{width}} {metric:>7}  {'95% interval':<14}  by the paired test"
    lines = (
        f"{shown(name, 200):<{width}} {format_score(one.score):>7}  "
        f"{format_interval(one.interval):<14}  {one}"
        for name, one in verdicts.items()
    )
    return "\n".join(["", header, "-" * len(header), *lines])


def comparison_csv(reports: dict[str, Report]) -> str:
    """The same with every metric, and with rates as unrounded fractions."""
    rows = [
        {"submission": name, "protocol": report.protocol, **report.combined}
        | {
            f"pooled_{metric}": value
            for metric, value in rates_of(report.pooled).items()
            if _have_classes(reports)
        }
        for name, report in _best_first(reports)
    ]
    return to_csv([list(rows[0]), *(row.values() for row in rows)])


def _have_classes(reports: dict[str, Report]) -> bool:
    return any(len(report.by_class) > 1 for report in reports.values())


def _sequences(report: Report, with_objects: bool) -> Rows:
    rows = []
    for sequence, row in report.sequences.items():
        objects = report.objects.get(sequence, {}) if with_objects else {}
        rows += [(sequence, row), *((f"  {sequence} {name}", one) for name, one in objects.items())]
    return rows


def _class_blocks(report: Report) -> list[tuple[str, Rows]]:
    return [
        (name, [*scores["sequences"].items(), ("combined", scores["combined"])])
        for name, scores in report.classes.items()
    ]


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def _best_first(reports: dict[str, Report]) -> list[tuple[str, Report]]:
    return sorted(reports.items(), key=lambda item: -item[1].combined[item[1].columns.ranked_by])


def block(
    title: str, rows: Mapping[str, dict[str, float]], columns: Columns, width: int = 0
) -> str:
    names = columns.printed or columns.main
    width = max(width, *(len(shown(label, 200)) for label in [title, *rows]))
    texts = {
        label: [format_score(scores[name]) for name in names if name in scores]
        for label, scores in rows.items()
    }
    widest = max([7, *map(len, names), *(len(text) for cells in texts.values() for text in cells)])
    header, *lines = (
        shown(label, 200).ljust(width) + "".join(f" {text:>{widest}}" for text in cells)
        for label, cells in [(title, names), *texts.items()]
    )
    lines = ["", header, "-" * len(header), *lines]
    return "\n".join(lines)


def _layout(report: Report, blocks: list[tuple[str, Rows]]) -> str:
    width = max(len(label) for title, rows in blocks for label in [title, *dict(rows)])
    tables = (block(title, dict(rows), report.columns, width) for title, rows in blocks)
    return "\n".join([f"Protocol: {report.protocol}. Rates are in percent.", *tables])
