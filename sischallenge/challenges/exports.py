"""A leaderboard as a file."""

import re

import msgspec

from evaluator.table import HEADLINE, format_score, to_csv
from sischallenge.challenges.domain.standings import Leaderboard

METRICS = (*HEADLINE, "DetA", "AssA", "LocA")
LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def as_json(board: Leaderboard) -> bytes:
    """In the shape of `schemas.LeaderboardOut`, which is slow to fill for a long leaderboard."""
    published = [
        {name: getattr(one, name) for name in ("name", "hota", "mota", "idf1", "citation", "url")}
        | {"division": one.division and one.division.slug}
        for one in board.published
    ]
    names = ("protocol", "final", "sequences", "entries", "references")
    return msgspec.json.encode(
        {name: getattr(board, name) for name in names} | {"published": published}
    )


def as_csv(board: Leaderboard) -> str:
    """With a byte-order mark, without which Excel garbles names."""
    header = ["kind", "division", "rank", "team", "method", *METRICS, "submitted_at", "protocol"]
    rows: list[list[object]] = []
    for row in (row for table in board.tables for row in table.rows):
        scores = (row.scores[name] for name in METRICS)
        kind, time = (
            "entry" if row.rank else "reference",
            row.submitted_at.isoformat(timespec="seconds"),
        )
        rows.append(
            [kind, row.division, row.rank, row.team, row.method, *scores, time, board.protocol]
        )
    for one in board.published:
        kind, division = "published, not scored here", one.division and one.division.slug
        cells = [kind, division, None, one.name, one.citation, one.hota, one.mota, one.idf1]
        rows.append([*cells, *[None] * (len(header) - len(cells))])
    return "\ufeff" + to_csv([header, *rows])


def as_latex(board: Leaderboard) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    def heading(text: str) -> list[str]:
        return [r"\midrule", line(rf"\multicolumn{{5}}{{l}}{{\emph{{{_latex(text)}}}}}")]

    lines = [
        rf"% Needs \usepackage{{booktabs}}. Protocol {board.protocol}; scores in percent.",
        r"\begin{tabular}{rlrrr}",
        r"\toprule",
        line("Rank", "Team", *(rf"{name} $\uparrow$" for name in HEADLINE)),
    ]
    for table in board.tables:
        lines += heading(table.division.title) if table.division else [r"\midrule"]
        for row in table.rows:
            name = _latex(row.team) + ("" if row.rank else " (reference)")
            scores = (format_score(row.scores[metric]) for metric in HEADLINE)
            lines.append(line(str(row.rank or "--"), name, *scores))
    if board.published:
        lines += heading("Published, not scored here")
        for one in board.published:
            figures = (
                "--" if x is None else f"{100 * x:g}" for x in (one.hota, one.mota, one.idf1)
            )
            lines.append(line("--", _latex(one.name), *figures))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex(text: str) -> str:
    one_line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(
        r"[\\~^<>|&%$#_{}]", lambda sign: LATEX_SIGNS.get(sign[0], f"\\{sign[0]}"), one_line
    )


FORMATS = {
    "csv": ("text/csv", as_csv),
    "json": ("application/json", as_json),
    "tex": ("application/x-tex", as_latex),
}
