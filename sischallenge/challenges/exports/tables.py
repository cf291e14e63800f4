"""A leaderboard as a file."""

import re
from collections.abc import Callable

import msgspec

from evaluator.reports.table import (
    format_gain,
    format_interval,
    format_published,
    format_ranks,
    format_score,
    to_csv,
)
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard
from sischallenge.challenges.domain.leaderboards.paper import Line, Section

LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def as_json(board: Leaderboard) -> bytes:
    """A leaderboard as `schemas.LeaderboardOut` has it. That class is too slow for a long one."""
    published = [
        {name: getattr(one, name) for name in ("name", "scores", "citation", "url")}
        | {name.lower(): one.scores.get(name) for name in ("HOTA", "MOTA", "IDF1")}
        | {"division": one.division and one.division.slug}
        for one in board.published
    ]
    names = ("protocol", "revision", "final", "sequences", "classes", "entries", "references")
    return msgspec.json.encode(
        {name: getattr(board, name) for name in names}
        | {"ranked_by": board.columns.ranked_by, "class": board.class_name, "published": published}
        | {"updating": board.is_updating}
    )


def as_csv(board: Leaderboard) -> str:
    """A leaderboard as CSV, with a byte-order mark, without which Excel garbles names."""
    header = ["kind", "division", "rank", "team", "method", *board.columns.main, "submitted_at"]
    header += ["protocol", "revision"] + ["class"] * bool(board.class_name)
    rows: list[list[object]] = []
    rules = [board.protocol, board.revision] + [board.class_name] * bool(board.class_name)
    for row in (row for table in board.tables for row in table.rows):
        scores = (row.scores.get(name) for name in board.columns.main)
        kind, time = (
            "entry" if row.rank else "reference",
            row.submitted_at.isoformat(timespec="seconds"),
        )
        rows.append([kind, row.division, row.rank, row.team, row.method, *scores, time, *rules])
    for one in board.published:
        kind, division = "published, not scored here", one.division and one.division.slug
        cells: list[object] = [kind, division, None, one.name, one.citation]
        cells += map(one.scores.get, board.columns.main)
        rows.append([*cells, *[None] * (len(header) - len(cells))])
    return "\ufeff" + to_csv([header, *rows])


def as_latex(board: Leaderboard) -> str:
    names = board.columns.headline

    def heading(text: str) -> list[str]:
        return [
            r"\midrule",
            _line(rf"\multicolumn{{{2 + len(names)}}}{{l}}{{\emph{{{_latex(text)}}}}}"),
        ]

    lines = [
        rf"% Needs \usepackage{{booktabs}}. Protocol {board.protocol}, revision {board.revision}; "
        + (f"class {_latex(board.class_name)}; " if board.class_name else "")
        + "scores in percent.",
        rf"\begin{{tabular}}{{rl{'r' * len(names)}}}",
        r"\toprule",
        _line("Rank", "Team", *(rf"{_latex(name)} $\uparrow$" for name in names)),
    ]
    for table in board.tables:
        lines += heading(table.division.title) if table.division else [r"\midrule"]
        for row in table.rows:
            name = _latex(row.team) + ("" if row.rank else " (reference)")
            scores = (format_score(row.scores[metric]) for metric in names)
            lines.append(_line(str(row.rank or "--"), name, *scores))
    if board.published:
        lines += heading("Published, not scored here")
        for one in board.published:
            figures = (
                "--" if x is None else format_published(x) for x in map(one.scores.get, names)
            )
            lines.append(_line("--", _latex(one.name), *figures))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def results_as_latex(board: Leaderboard, figures: dict[str, int], sections: list[Section]) -> str:
    """Sections for a paper on the challenge."""
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\section{Results}",
        f"The challenge had {figures['participants']} participants in {figures['teams']} teams. "
        f"In this phase {figures['submitting_teams']} teams made {figures['scored']} valid "
        f"submissions, which were scored on {len(board.sequences)} sequences under the protocol "
        f"{_latex(board.protocol or '')} (revision {board.revision}).",
    ]
    method = (len(board.sequences) > 1) * (
        r" Intervals and ranges of ranks are at 95\%, from a paired bootstrap over the sequences."
        " The last column gives the ranks with any one sequence left out."
    )
    first, *others = map(_latex, board.columns.headline)
    title = "Final results" if board.final else "Provisional results"
    for section in (section for section in sections if section.lines):
        division = f" ({_latex(section.table.division.title)})" if section.table.division else ""
        gain = (
            f" Gain is in {first} over {_latex(section.baseline.team)}." if section.baseline else ""
        )
        lines += [
            r"\begin{table}\centering",
            rf"\begin{{tabular}}{{rlrc{'r' * len(others)}rcc}}",
            r"\toprule",
            _line("Rank", "Team", first, "Interval", *others, "Gain", "Ranks", "One left out"),
            r"\midrule",
            *(_result_line(line, board.columns.headline) for line in section.lines),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{title}{division}, in percent.{gain}{method}}}",
            r"\end{table}",
        ]
    lines.append(r"\section{Methods}")
    for row in board.entries:
        title = ": ".join(filter(None, [row.team, row.method]))
        text = " ".join(
            [row.description or "No description was given.", row.paper_url, row.code_url]
        )
        lines.append(rf"\paragraph{{{_latex(title)}}} {_latex(text)}")
    return "\n".join([*lines, ""])


def _result_line(line: Line, names: tuple[str, ...]) -> str:
    entry, certainty = line.entry, line.certainty
    first, *others = (f"${format_score(entry.scores[name])}$" for name in names)
    interval = format_interval(certainty.intervals[names[0]]) if certainty else ""
    gain = "" if line.gain is None else f"${format_gain(line.gain)}$"
    gain += "" if line.relative_gain is None else rf" (${format_gain(line.relative_gain)}$\%)"
    ranges = (certainty.place if certainty else None, line.ranks_without_one)
    ranks = (format_ranks(ends or ()).replace("\N{EN DASH}", "--") for ends in ranges)
    return _line(
        str(entry.rank or "--"), _latex(entry.team), first, interval, *others, gain, *ranks
    )


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _latex(text: str) -> str:
    one_line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(
        r"[\\~^<>|&%$#_{}]", lambda sign: LATEX_SIGNS.get(sign[0], f"\\{sign[0]}"), one_line
    )


FORMATS: dict[str, tuple[str, Callable[[Leaderboard], str | bytes]]] = {
    "csv": ("text/csv", as_csv),
    "json": ("application/json", as_json),
    "tex": ("application/x-tex", as_latex),
}
