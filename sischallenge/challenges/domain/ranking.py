"""The standing submission of each team and division, kept as the entries of a leaderboard.

Nothing here knows what is hidden: `visibility` states a basis, and entries are rebuilt whenever
it differs from the one that they were computed on.
"""

import hashlib
import json
from collections.abc import Iterable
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


Scores = dict[str, float]


class Measured(NamedTuple):
    """The scores of entries, by submission, worked out before a lock is taken."""

    basis: Basis
    scores: dict[int, Scores]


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
    scores: Scores


ROW_PATHS = ("id", "team", "team__name", "team__is_reference", "division__slug", *Row._fields[5:-1])
BATCH = 20


def report_on(
    result: Result, sequences: Iterable[str] | None, protocol: str = ""
) -> evaluator.Report:
    return evaluator.Report.from_tallies(protocol, result.tallies, sequences)


def measure(result: Result, basis: Basis) -> Measured:
    """Gives a new result its public HOTA, and returns the scores that its entry would show."""
    report = report_on(result, None)
    public = report.only(set(basis["choose_by"]))
    result.public_hota = public.combined["HOTA"] if basis["choose_by"] else None
    result.public_sequences = _digest(basis["choose_by"])
    shown = public if basis["show"] == basis["choose_by"] else report.only(set(basis["show"]))
    return Measured(basis, {result.submission_id: shown.combined})


def entries(phase: Phase) -> list[Row]:
    """As of the last `refresh`."""
    stored = phase.entries.values_list(*(f"submission__{path}" for path in ROW_PATHS), "scores")
    return _best_first(Row(*values) for values in stored)


def preview(phase: Phase, basis: Basis) -> list[Row]:
    """The entries on another basis. They are not stored."""
    computed = _scores_of(_compute(phase.submissions.all(), basis, {}))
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


def update_team(phase: Phase, team_id: int, new: Measured | None = None) -> None:
    """`phase` must be locked."""
    if not phase.ranked_on or phase.ranked_on["ground_truth"] != phase.ground_truth_id:
        return
    known = dict(phase.entries.filter(team=team_id).values_list("submission", "scores"))
    if new and new.basis["ground_truth"] == phase.ground_truth_id:
        if new.basis != phase.ranked_on:  # all entries are stale, and the next read rebuilds them
            phase.ranked_on = {}
            phase.save(update_fields=["ranked_on"])
            return
        known |= new.scores
    _replace_entries(phase, known, team=team_id)


def refresh(phase: Phase, basis: Basis) -> None:
    if phase.ranked_on == basis:
        return
    known = _scores_of(_compute(phase.submissions.all(), basis, {}))  # before the lock is taken
    with transaction.atomic():
        current = locked(phase)
        if current.ranked_on != basis and current.ground_truth_id == basis["ground_truth"]:
            current.ranked_on = basis
            _replace_entries(current, known)
    phase.ranked_on, phase.revision = current.ranked_on, current.revision


def _replace_entries(phase: Phase, known: dict[int, Scores], **which: int) -> None:
    phase.entries.filter(**which).delete()
    Entry.objects.bulk_create(_compute(phase.submissions.filter(**which), phase.ranked_on, known))
    phase.revision = uuid4()
    phase.save(update_fields=["ranked_on", "revision"])


def _scores_of(entries: list[Entry]) -> dict[int, Scores]:
    return {entry.submission_id: entry.scores for entry in entries}


def _best_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.scores["HOTA"], row.arrived_at, row.submission))


def _digest(sequences: list[str]) -> str:
    return hashlib.sha256(json.dumps(sequences).encode()).hexdigest()


def _public_hotas(results: QuerySet[Result], basis: Basis) -> dict[int, float]:
    """By submission. Those that were stored for other sequences are worked out and stored anew."""
    digest = _digest(basis["choose_by"])
    hotas = dict(results.filter(public_sequences=digest).values_list("submission", "public_hota"))
    stale = [one for one in results.values_list("submission", flat=True) if one not in hotas]
    for start in range(0, len(stale), BATCH):
        batch = list(results.filter(submission__in=stale[start : start + BATCH]))
        for result in batch:
            measure(result, basis | {"show": basis["choose_by"]})
            hotas[result.submission_id] = result.public_hota
        Result.objects.bulk_update(batch, ["public_hota", "public_sequences"])
    return {number: hota or 0 for number, hota in hotas.items()}


def _eligible(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    return submissions.filter(
        status=Status.SCORED, withdrawn=False, removed=False, team__disqualification=""
    ).exclude(team__admission=Team.Admission.DECLINED)


def _compute(
    submissions: QuerySet[Submission], basis: Basis, known: dict[int, Scores]
) -> list[Entry]:
    """The team's own choice stands; or else the best public HOTA; or else the latest."""
    if not basis["show"]:
        return []
    eligible = _eligible(submissions)
    results = Result.objects.filter(submission__in=eligible, ground_truth=basis["ground_truth"])
    hotas = _public_hotas(results, basis)
    rows = eligible.order_by("arrived_at" if basis["choose_by"] else "-arrived_at").values_list(
        "pk", "phase", "team", "division", "chosen", named=True
    )
    standing: dict[tuple[int, int | None], Entry] = {}
    for row in sorted((r for r in rows if r.pk in hotas), key=lambda r: (-r.chosen, -hotas[r.pk])):
        if (row.team, row.division) not in standing:
            standing[row.team, row.division] = Entry(
                phase_id=row.phase, team_id=row.team, submission_id=row.pk, scores=known.get(row.pk)
            )
    unknown = {entry.submission_id: entry for entry in standing.values() if not entry.scores}
    for result in results.filter(submission__in=unknown).iterator(BATCH):
        unknown[result.submission_id].scores = report_on(result, basis["show"]).combined
    return [entry for entry in standing.values() if entry.scores]
