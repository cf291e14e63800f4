"""The standing submission of each team and division, kept as the entries of a leaderboard.

Nothing here knows what is hidden: `visibility` states a basis, and entries are rebuilt whenever
it differs from the one that they were computed on.
"""

import hashlib
import json
from collections.abc import Container, Iterable
from datetime import datetime
from typing import NamedTuple, TypedDict
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, IntegerField, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

import evaluator
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Entry, Phase, Result, Status, Submission, Team


class Basis(TypedDict):
    ground_truth: int | None
    choose_by: list[str]  # the sequences that decide which of a team's submissions stands
    show: list[str]  # the sequences that an entry's scores come from


class Row(NamedTuple):
    """An entry with all that a leaderboard could say of it."""

    submission: int
    team_id: int
    team: str
    is_reference: bool
    division: str | None
    arrived_at: datetime
    anonymous: bool
    method: str
    description: str
    paper_url: str
    code_url: str
    scores: dict[str, float]


ROW_PATHS = ("id", "team", "team__name", "team__is_reference", "division__slug", *Row._fields[5:-1])
BATCH = 200


def report_on(
    result: Result, sequences: Container[str] | None, protocol: str = ""
) -> evaluator.Report:
    return evaluator.Report.from_tallies(protocol, result.tallies, sequences)


def set_public_hota(result: Result, sequences: list[str]) -> None:
    result.public_hota = report_on(result, sequences).combined["HOTA"] if sequences else None
    result.public_sequences = _digest(sequences)


def entries(phase: Phase) -> list[Row]:
    """As of the last `refresh`."""
    stored = phase.entries.values_list(*(f"submission__{path}" for path in ROW_PATHS), "scores")
    return _best_first(Row(*values) for values in stored)


def preview(phase: Phase, basis: Basis) -> list[Row]:
    """The entries on another basis. They are not stored."""
    computed = {
        entry.submission_id: entry.scores for entry in _compute(phase.submissions.all(), basis)
    }
    described = phase.submissions.filter(pk__in=computed).values_list(*ROW_PATHS)
    return _best_first(Row._make([*values, computed[values[0]]]) for values in described)


def history(phase: Phase, division: str | None) -> list[tuple[datetime, float]]:
    """When teams' submissions came, with their public HOTA, as of the last `refresh`.

    Of a team that chose its entry, only that one counts: it never let the others stand.
    """
    entered = _eligible(phase.submissions.filter(team__is_reference=False))
    entered = entered.filter(division__slug=division) if division else entered
    entered = entered.annotate(own_division=Coalesce("division", 0, output_field=IntegerField()))
    chose = entered.filter(
        chosen=True, team=OuterRef("team"), own_division=OuterRef("own_division")
    )
    current = entered.filter(
        Q(chosen=True) | ~Exists(chose),
        result__ground_truth=phase.ranked_on["ground_truth"],
        result__public_sequences=_digest(phase.ranked_on["choose_by"]),
    )
    scores = current.values_list("arrived_at", "result__public_hota")
    return [(time, hota) for time, hota in scores if hota is not None]


def update_team(phase: Phase, team_id: int) -> None:
    """`phase` must be locked."""
    if phase.ranked_on and phase.ranked_on["ground_truth"] == phase.ground_truth_id:
        _replace_entries(phase, team=team_id)


def refresh(phase: Phase, basis: Basis) -> None:
    if phase.ranked_on == basis:
        return
    with transaction.atomic():
        current = locked(phase)
        if current.ranked_on != basis and current.ground_truth_id == basis["ground_truth"]:
            current.ranked_on = basis
            _replace_entries(current)
    phase.ranked_on, phase.revision = current.ranked_on, current.revision


def _replace_entries(phase: Phase, **which: int) -> None:
    phase.entries.filter(**which).delete()
    Entry.objects.bulk_create(_compute(phase.submissions.filter(**which), phase.ranked_on))
    phase.revision = uuid4()
    phase.save(update_fields=["ranked_on", "revision"])


def _best_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.scores["HOTA"], row.arrived_at, row.submission))


def _digest(sequences: list[str]) -> str:
    return hashlib.sha256(json.dumps(sequences).encode()).hexdigest()


def _update_public_hota(submissions: QuerySet[Submission], sequences: list[str]) -> None:
    results = Result.objects.filter(pk__in=submissions.values("result"))
    stale = list(results.exclude(public_sequences=_digest(sequences)).values_list("pk", flat=True))
    for start in range(0, len(stale), BATCH):
        batch = list(Result.objects.filter(pk__in=stale[start : start + BATCH]))
        for result in batch:
            set_public_hota(result, sequences)
        Result.objects.bulk_update(batch, ["public_hota", "public_sequences"])


def _eligible(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    return submissions.filter(
        status=Status.SCORED, withdrawn=False, removed=False, team__disqualification=""
    ).exclude(team__admission=Team.Admission.DECLINED)


def _compute(submissions: QuerySet[Submission], basis: Basis) -> list[Entry]:
    """The team's own choice stands; or else the best public HOTA; or else the latest."""
    if not basis["show"]:
        return []
    eligible = _eligible(submissions)
    _update_public_hota(eligible, basis["choose_by"])
    order = ("-result__public_hota", "arrived_at") if basis["choose_by"] else ("-arrived_at",)
    standing: dict[tuple[int, int | None], int] = {}
    for team, division, number in eligible.order_by("-chosen", *order).values_list(
        "team", "division", "pk"
    ):
        standing.setdefault((team, division), number)
    chosen = Submission.objects.select_related("result").in_bulk(standing.values())
    return [
        Entry(
            phase_id=one.phase_id,
            team_id=one.team_id,
            submission=one,
            scores=report_on(one.result, basis["show"]).combined,
        )
        for one in chosen.values()
        if one.result
    ]
