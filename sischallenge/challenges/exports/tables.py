"""A leaderboard as a file."""

from collections.abc import Callable, Iterable, Mapping

import msgspec
from django.conf import settings

from evaluator.reports.table import to_csv
from sischallenge.challenges.domain.leaderboards import intervals
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing
from sischallenge.challenges.exports import latex
from sischallenge.challenges.models import Question

NAMES = ("kind", "division", "rank", "team", "method")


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
    rules = {"protocol": board.protocol, "revision": board.revision}
    rules |= {"class": board.class_name} if board.class_name else {}
    details = ["affiliation", "verified", "paper_url", "code_url"]
    asked = {f"answer:{one.slug}": one for one in board.questions}
    header = [*NAMES, *board.columns.main, "submitted_at", *rules, *details, *asked]
    rows: list[dict[str, object]] = [
        {**_names(row), **row.scores, **rules}
        | {name: getattr(row, name) for name in details}
        | {"submitted_at": row.submitted_at.isoformat(timespec="seconds")}
        | {"verified": "yes" if row.verified else "no"}
        | {name: _answer(row, question) for name, question in asked.items()}
        for table in board.tables
        for row in table.rows
    ]
    for one in board.published:
        names = "published, not scored here", one.division and one.division.slug, None, one.name
        rows.append(dict(zip(NAMES, [*names, one.citation], strict=True)) | one.scores)
        rows[-1]["paper_url"] = one.url
    return _csv(header, rows)


def sequences_as_csv(board: Leaderboard) -> str:
    reports = intervals.reports(board, board.rows)
    rows = (
        {**_names(row), "sequence": sequence, **scores}
        for table in board.tables
        for row in table.rows
        for sequence, scores in reports[row].sequences.items()
    )
    return _csv([*NAMES, "sequence", *board.columns.main], rows)


def _names(row: Standing) -> dict[str, object]:
    kind = "entry" if row.rank else "reference"
    return dict(zip(NAMES, [kind, row.division, row.rank, row.team, row.method], strict=True))


def _answer(row: Standing, question: Question) -> str:
    value = row.answers.get(question.slug, "")
    return f"{settings.BASE_URL}{value}" if value and question.kind == "pdf" else value


def _csv(header: list[str], rows: Iterable[Mapping[str, object]]) -> str:
    """With a byte-order mark, without which Excel garbles names."""
    return "\ufeff" + to_csv([header, *([row.get(name) for name in header] for row in rows)])


FORMATS: dict[str, tuple[str, Callable[[Leaderboard], str | bytes]]] = {
    "csv": ("text/csv", as_csv),
    "json": ("application/json", as_json),
    "tex": ("application/x-tex", latex.leaderboard),
}
