"""A leaderboard, what lies behind its rows, and the organizers' report on it."""

from itertools import pairwise

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evaluator import metrics
from evaluator.protocols import PROTOCOLS
from evaluator.reports import bootstrap
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.leaderboards import building, intervals, paper
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing, Table
from sischallenge.challenges.domain.leaderboards.records import records
from sischallenge.challenges.exports import charts
from sischallenge.challenges.exports import latex as latex_files
from sischallenge.challenges.views.lookups import (
    attachment,
    get_leaderboard,
    get_phase,
    page_of_sequences,
    render_page,
)

ROWS_PER_PAGE = 100  # the reader's own row is added to every page
PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


@require_safe
def leaderboard(request: HttpRequest, challenge: str, phase: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    board = get_leaderboard(request, found)
    own, certainties = building.own_entries(found, request.user, board), intervals.of(board)
    known = {name.lower(): name for row in board.rows[:1] for name in row.scores}
    order = known.get(request.GET.get("sort", "").lower(), board.columns.ranked_by)
    meanings = metrics.described(PROTOCOLS[board.protocol].families if board.protocol else ())
    kept = _with_answer(board, request.GET.get("answer", ""))
    page = Paginator(range(max(map(len, kept))), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    sign = 1 if board.rows and not meanings[order].higher_is_better else -1
    tables = []
    for table, fitting in zip(board.tables, kept, strict=True):
        rows = sorted(fitting, key=lambda row: sign * row.scores.get(order, 0))
        rows = rows[(page.number - 1) * ROWS_PER_PAGE :][:ROWS_PER_PAGE]
        rows += [row for row in own if row in fitting and row not in rows]
        tied = _tied(rows, table, certainties) if order == board.columns.ranked_by else set()
        cells = [
            (row, own.get(row), certainties.get(row), board.key(row), row in tied) for row in rows
        ]
        tables += [(table, cells)] * bool(cells or page.number == 1)
    shown = list(dict.fromkeys([*board.columns.main, order]))
    explained = shown if meanings else []
    questions = [(one.slug, str(one), one.kind, one.column) for one in board.questions]
    return render_page(
        request,
        "leaderboard",
        found,
        board=board,
        tables=tables,
        page=page,
        order=order,
        metrics=shown,
        layout=repr((shown, order, board.by_sequence, questions)),  # all else that a row shows
        sortable=[name for name in known.values() if name != order],
        lower_is_better=[name for name in explained if not meanings[name].higher_is_better],
        glossary={name: meanings[name].meaning for name in explained},
        has_intervals=bool(certainties),
        awaits_intervals=intervals.are_offered(board) and len(certainties) < len(board.rows),
    )


def _with_answer(board: Leaderboard, wanted: str) -> list[list[Standing]]:
    """Each table's rows that fit `QUESTION:ANSWER`."""
    asked, _, answer = wanted.partition(":")
    return [
        [row for row in table.rows if not asked or row.answers.get(asked) == answer]
        for table in board.tables
    ]


def _tied(
    rows: list[Standing], table: Table, certainties: dict[Standing, intervals.Certainty]
) -> set[Standing]:
    """Those that cannot be told from the next in the table, where that one is shown too."""
    following = dict(pairwise(table.rows))
    return {
        row
        for row, after in pairwise(rows)
        if following.get(row) is after
        and row in certainties
        and certainties[row].is_level_with_next
    }


@require_safe
def entry(request: HttpRequest, challenge: str, phase: str, key: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    board = get_leaderboard(request, found, may_pick_class=False)
    row = next((row for row in board.rows if board.key(row) == key), None)
    if not (row and board.by_sequence and (report := intervals.reports(board, [row]).get(row))):
        raise Http404
    certainty = intervals.of(board).get(row)
    page = page_of_sequences(request, board.sequences)
    context = {
        "entry": row,
        "page": page,
        "metrics": board.columns.main,
        "sequences": report.only(set(page)).sequences,
        "classes": list(report.class_scores.items()) if len(board.classes) > 1 else [],
        "intervals": certainty and certainty.intervals,
    }
    if "HX-Request" in request.headers:
        return render(request, "challenges/_entry.html", context)
    return render_page(request, "entry", found, **context)


@require_safe
def chart(request: HttpRequest, challenge: str, phase: str, name: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    board = get_leaderboard(request, found)
    if name == "detection" and board.protocol and board.columns.chart:
        picture = charts.one_against_another(
            tuple(board.rows),
            board.protocol,
            tuple((one.slug, one.title) for one in board.divisions),
        )
    elif name == "records" and not board.class_name:
        picture = charts.records(records(found, board), board.columns.ranked_by)
    else:
        raise Http404
    return HttpResponse(
        picture, "image/svg+xml", headers={"Content-Security-Policy": PICTURE_POLICY}
    )


@require_safe
def results(request: HttpRequest, challenge: str, phase: str, latex: bool = False) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    if not visibility.organizes(request.user, found.challenge):
        raise Http404
    board = building.final_preview(found, request.user)
    figures, sections = paper.participation(found), paper.sections(board)
    if latex:
        text = latex_files.results(board, figures, sections)
        return attachment(text, "application/x-tex", f"{challenge}-{phase}-results.tex")
    return render_page(
        request,
        "results",
        found,
        board=board,
        figures=figures,
        sections=sections,
        draws=bootstrap.DRAWS,
    )
