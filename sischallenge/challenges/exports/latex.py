"""A leaderboard and the results report as LaTeX, to compile alone or to input into a paper."""

import re
import unicodedata

from evaluator.reports.table import (
    format_gain,
    format_interval,
    format_published,
    format_ranks,
    format_score,
)
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing
from sischallenge.challenges.domain.leaderboards.paper import Line, Section
from sischallenge.challenges.models import Division

Rows = list[list[str] | str]  # cells, or a heading

SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}",
} | {sign: f"\\{sign}" for sign in "&%$#_{}"}  # fmt: skip
LONG_WORD = re.compile(r"(\S{13,})")
SHORT_TABLE = 700  # characters of names, and 30 for each row. A longer one may break across pages.
# After \begin{document}, \@nodocument is \relax.
START = r"""% Compile this file with lualatex, twice. pdflatex lacks the letters of many names.
% To \input it into a paper instead, copy the lines from \usepackage to \tracinglostchars into
% the paper's preamble. A table that breaks across pages needs a page of one column.
% On Debian: apt install texlive-luatex texlive-latex-recommended fonts-dejavu-core fonts-noto-cjk
% A character that no font has stops the run. Add a font that has it to the list.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\endofresults{}\else
\documentclass{article}
\usepackage{array,booktabs,fontspec,longtable}
\directlua{local found = {}
  for _, name in ipairs{"DejaVu Serif", "DejaVu Sans", "Noto Sans CJK SC", "Noto Color Emoji",
      "Noto Sans Devanagari", "Noto Sans Thai"} do
    if luaotfload.aux.resolve_fontname(name) then table.insert(found, name .. ":mode=harf;") end
  end
  luaotfload.add_fallback("names", found)}
\setmainfont{Latin Modern Roman}[RawFeature={fallback=names}]
\tracinglostchars=3
\def\endofresults{\end{document}}\begin{document}\fi"""


def leaderboard(board: Leaderboard) -> str:
    names = board.columns.headline
    rows: Rows = []
    for table in board.tables:
        rows += [escaped(table.division.title)] if table.division else []
        for row in table.rows:
            rows.append([*_who(row), *(format_score(row.scores[name]) for name in names)])
    rows += _published(board)
    note = f"% Protocol {board.protocol}, revision {board.revision}; "
    note += f"class {escaped(board.class_name)}; " if board.class_name else ""
    head = ["Rank", "Team", *(rf"{escaped(name)} $\uparrow$" for name in names)]
    return _document([f"{note}scores in percent.", *_table(head, rows, 3.6 + 5.2 * len(names))])


def results(board: Leaderboard, figures: dict[str, int], sections: list[Section]) -> str:
    """Sections for a paper on the challenge."""
    lines = [
        r"\section{Results}",
        f"The challenge had {figures['participants']} participants in {figures['teams']} teams. "
        f"In this phase {figures['submitting_teams']} teams made {figures['scored']} valid "
        f"submissions, which were scored on {len(board.sequences)} sequences under the protocol "
        f"{escaped(board.protocol or '')} (revision {board.revision}).",
    ]
    sections = [section for section in sections if section.lines]
    for section in sections:
        lines += _section(board, section)
    if published := _published(board):
        names = board.columns.headline
        head, caption = ["", "Name", *map(escaped, names)], "Published results, in percent."
        lines += _table(head, published, 3.6 + 4 * len(names), caption)
    lines.append(r"\section{Methods}")
    for section in sections:
        if division := section.table.division:
            lines.append(rf"\subsection{{{escaped(division.title)}}}")
        lines += [_method(row) for row in section.table.rows if row.rank]
    return _document(lines)


def escaped(text: str) -> str:
    """A long word may break anywhere, since it may be an address or have no hyphenation."""

    def letters(part: str, is_long: bool) -> str:
        return "".join(
            r"\allowbreak{}" * (is_long and place > 0 and not unicodedata.combining(letter))
            + SIGNS.get(letter, letter)
            + r"\kern0pt{}"
            * (letter in "-`'," and part[place + 1 : place + 2] == letter)  # no ligature
            for place, letter in enumerate(part)
        )

    one_line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return "".join(letters(part, n % 2 == 1) for n, part in enumerate(LONG_WORD.split(one_line)))


def _section(board: Leaderboard, section: Section) -> list[str]:
    names, division = board.columns.headline, _in(section.table.division)
    title = f"{'Final' if board.final else 'Provisional'} results{division}, in percent."
    head, width = ["Rank", "Team", *map(escaped, names)], 3.6 + 4 * len(names)
    rows = [
        [*_who(line.entry), *(f"${format_score(line.entry.scores[name])}$" for name in names)]
        for line in section.lines
    ]
    if section.baseline:
        title += f" Gain is in {head[2]} over {escaped(section.baseline.team)}."
        head, width = [*head, "Gain"], width + 11
        rows = [[*row, _gain(line)] for row, line in zip(rows, section.lines, strict=True)]
    lines = _table(head, [*rows], width, title)
    if len(board.sequences) > 1:
        method = (
            rf"How sure the ranking is{division}. Intervals and ranges of ranks are at 95\%, from "
            "a paired bootstrap over the sequences. The last column gives the ranks with any one "
            "sequence left out."
        )
        head = ["Rank", "Team", head[2], "Interval", "Ranks", "One left out"]
        lines += _table(head, [_certainty(line, names[0]) for line in section.lines], 27, method)
    return lines


def _gain(line: Line) -> str:
    gain = "" if line.gain is None else f"${format_gain(line.gain)}$"
    return gain + (
        "" if line.relative_gain is None else rf" (${format_gain(line.relative_gain)}$\%)"
    )


def _certainty(line: Line, metric: str) -> list[str]:
    entry, certainty = line.entry, line.certainty
    interval = format_interval(certainty.intervals[metric]) if certainty else ""
    ranges = (certainty.place if certainty else None, line.ranks_without_one)
    ranks = (format_ranks(ends or ()).replace("\N{EN DASH}", "--") for ends in ranges)
    score = f"${format_score(entry.scores[metric])}$"
    return [str(entry.rank or "--"), escaped(entry.team), score, interval, *ranks]


def _who(row: Standing) -> tuple[str, str]:
    marks = " (reference)" * (not row.rank) + " (verified)" * row.verified
    affiliation = rf" \emph{{{escaped(row.affiliation)}}}" * bool(row.affiliation)
    return str(row.rank or "--"), escaped(row.team) + marks + affiliation


def _published(board: Leaderboard) -> Rows:
    rows: Rows = []
    for division in dict.fromkeys(one.division for one in board.published):
        rows.append(f"Published, not scored here{_in(division)}")
        for one in (one for one in board.published if one.division == division):
            figures = map(one.scores.get, board.columns.headline)
            cells = ("--" if x is None else format_published(x) for x in figures)
            rows.append(["--", escaped(one.name), *cells])
    return rows


def _method(row: Standing) -> str:
    team = row.team + f" ({row.affiliation})" * bool(row.affiliation)
    title = escaped(": ".join(filter(None, [team, row.method])))
    text = " ".join([row.description or "No description was given.", row.paper_url, row.code_url])
    return rf"{{\raggedright\paragraph{{{title}}} {escaped(text)}\par}}"


def _in(division: Division | None) -> str:
    return f" ({escaped(division.title)})" if division else ""


def _table(head: list[str], rows: Rows, figures_width: float, caption: str = "") -> list[str]:
    """The second column takes what the others leave of the line. Their width is in em."""

    def paragraph(less: float) -> str:
        return rf">{{\raggedright\arraybackslash}}p{{\dimexpr\linewidth-{less:.1f}em}}"

    def line(row: list[str] | str) -> str:
        if isinstance(row, str):
            return (
                rf"\addlinespace\multicolumn{{{len(head)}}}{{{paragraph(1)}}}{{\emph{{{row}}}}} \\"
            )
        return " & ".join(row) + r" \\"

    columns = f"{{r{paragraph(figures_width + 1)}{'r' * (len(head) - 2)}}}"
    top, body = [r"\toprule", line(head), r"\midrule"], [*map(line, rows), r"\bottomrule"]
    size = r"\footnotesize\setlength{\tabcolsep}{0.4em}"
    caption = caption and rf"\caption{{{caption}}}"
    if sum(30 + len(row if isinstance(row, str) else row[1]) for row in rows) > SHORT_TABLE:
        first = [rf"{caption} \\", *top, r"\endfirsthead"] if caption else []
        table = [rf"\begin{{longtable}}{columns}", *first, *top, r"\endhead", *body]
        return [rf"{{{size}", *table, r"\end{longtable}}"]
    table = [rf"\begin{{tabular}}{columns}", *top, *body, r"\end{tabular}"]
    if caption:
        return [rf"\begin{{table}}[ht]\centering{size}", caption, *table, r"\end{table}"]
    return [rf"{{\noindent{size}%", *table[:-1], table[-1] + "}"]


def _document(lines: list[str]) -> str:
    return "\n".join([START, *lines, r"\endofresults", ""])
