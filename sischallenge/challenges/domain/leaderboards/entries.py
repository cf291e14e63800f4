"""The entries of a leaderboard: one submission for each team and division.

Nothing here knows what is hidden: `visibility` states a basis, and workers rebuild the entries when
it differs from the one that they were computed on.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, IntegerField, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluator import Report
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.access.visibility import Basis
from sischallenge.challenges.domain.leaderboards import totals
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Challenge, Entry, Phase, Status, Submission, Team


class Row(NamedTuple):
    """An entry with all that a leaderboard could say of it."""

    submission: int
    team_id: int
    team: str
    is_reference: bool
    affiliation: str
    division: str | None
    arrived_at: datetime
    anonymous: bool
    verified: bool
    method: str
    description: str
    paper_url: str
    code_url: str
    scores: dict[str, float]


ROW_PATHS = (
    "id",
    "team",
    "team__name",
    "team__is_reference",
    "team__affiliation",
    "division__slug",
    *Row._fields[6:-1],
)


def stored(phase: Phase) -> list[Row]:
    """The entries as of the last `refresh`, best first."""
    rows = phase.entries.values_list(*(f"submission__{path}" for path in ROW_PATHS), "scores")
    return _best_first((Row(*values) for values in rows), phase.ranked_on)


def preview(phase: Phase, basis: Basis) -> list[Row]:
    """The entries on another basis. They are not stored."""
    computed = {one.submission_id: one.scores for one in _compute(phase.submissions.all(), basis)}
    described = phase.submissions.filter(pk__in=computed).values_list(*ROW_PATHS)
    return _best_first((Row._make([*one, computed[one[0]]]) for one in described), basis)


def in_class(rows: list[Row], basis: Basis, name: str) -> list[Row]:
    """The same entries with their scores in one class, best first."""
    source = basis["ground_truth"], basis["protocol"], basis["show"]
    classes = totals.by_class([row.submission for row in rows], *source)
    nothing = Report(basis["protocol"], {}, []).combined
    own = (row._replace(scores=classes[row.submission].get(name, nothing)) for row in rows)
    return _best_first(own, basis)


def history(phase: Phase, division: str | None) -> list[tuple[datetime, float]]:
    """When teams' submissions came, with their public score, as of the last `refresh`.

    Of a team that chose its entry, only that one counts: it never let the others stand.
    """
    entered = _eligible(phase.submissions.filter(team__is_reference=False))
    entered = entered.filter(division__slug=division) if division else entered
    entered = entered.annotate(own_division=Coalesce("division", 0, output_field=IntegerField()))
    chose = entered.filter(
        chosen=True, team=OuterRef("team"), own_division=OuterRef("own_division")
    )
    current = entered.filter(Q(chosen=True) | ~Exists(chose))
    scores, times = (
        _public_scores(current, phase.ranked_on),
        current.values_list("pk", "arrived_at"),
    )
    return [(time, scores[number]) for number, time in times if number in scores]


def update_team(phase: Phase, team_id: int | None) -> None:
    """Works out one team's entries again. `phase` must be locked."""
    if team_id:
        basis, own = phase.ranked_on, phase.submissions.filter(team=team_id)
        _replace_entries(phase, _compute(own, basis) if basis else [], team=team_id)


def update_all(phase: Phase) -> None:
    """Has a worker rebuild all entries. `phase` must be locked."""
    phase.ranked_on, phase.checked_at = {}, None
    phase.save(update_fields=["ranked_on", "checked_at"])


def show_changes(challenge: Challenge) -> None:
    """After a change to what leaderboards say of their entries, which are cached by revision."""
    for phase in challenge.phases.all():
        Phase.objects.filter(pk=phase.pk).update(revision=uuid4())


def mark_as_due(phases: QuerySet[Phase]) -> None:
    """Has a worker see whether their basis still holds."""
    phases.exclude(checked_at=None).update(checked_at=None)


def due() -> QuerySet[Phase]:
    """Those that are marked, and those in whose challenge a reveal has come since."""
    reveals = Phase.objects.filter(
        challenge=OuterRef("challenge"),
        reveal__gt=OuterRef("checked_at"),
        reveal__lte=timezone.now(),
    )
    return Phase.objects.filter(Q(checked_at=None) | Exists(reveals))


def refresh(phase: Phase) -> None:
    """Rebuilds the entries if their basis has changed. If it changes meanwhile, they stay due."""
    basis = visibility.basis(phase)
    made = _compute(phase.submissions.all(), basis) if phase.ranked_on != basis else []
    with transaction.atomic():  # only now, since that can take long
        current, now = locked(phase), timezone.now()
        if visibility.basis(current) != basis:
            return
        Phase.objects.filter(pk=phase.pk).update(checked_at=now)
        if current.ranked_on != basis:
            if (current.revision, current.ranked_on) != (phase.revision, phase.ranked_on):
                made = _compute(phase.submissions.all(), basis)
            current.ranked_on = basis
            _replace_entries(current, made)


def _replace_entries(phase: Phase, made: list[Entry], **which: int) -> None:
    phase.entries.filter(**which).delete()
    Entry.objects.bulk_create(made)
    phase.revision = uuid4()
    phase.save(update_fields=["ranked_on", "revision"])


def _best_first(rows: Iterable[Row], basis: Basis) -> list[Row]:
    return sorted(
        rows, key=lambda row: (-row.scores[basis["ranked_by"]], row.arrived_at, row.submission)
    )


def _public_scores(submissions: QuerySet[Submission], basis: Basis) -> dict[int, float]:
    if not basis["choose_by"]:
        return {}
    source = basis["ground_truth"], basis["protocol"], basis["choose_by"]
    return totals.of_metric(submissions, *source, basis["ranked_by"])


def _eligible(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    return submissions.filter(
        status=Status.SCORED, withdrawn=False, removed=False, team__disqualification=""
    ).exclude(team__admission=Team.Admission.DECLINED)


def _compute(submissions: QuerySet[Submission], basis: Basis) -> list[Entry]:
    """The team's own choice stands; or else the best public score; or else the latest."""
    if not basis["show"]:
        return []
    eligible = _eligible(submissions)
    public = _public_scores(eligible, basis)
    rows = eligible.order_by("arrived_at" if basis["choose_by"] else "-arrived_at").values_list(
        "pk", "phase", "team", "division", "chosen", named=True
    )
    standing: dict[tuple[int, int | None], Any] = {}
    for row in sorted(rows, key=lambda row: (not row.chosen, -public.get(row.pk, 0))):
        standing.setdefault((row.team, row.division), row)
    chosen = Submission.objects.filter(pk__in=[row.pk for row in standing.values()])
    scores = totals.combined(chosen, basis["ground_truth"], basis["protocol"], basis["show"])
    return [
        Entry(phase_id=row.phase, team_id=row.team, submission_id=row.pk, scores=scores[row.pk])
        for row in standing.values()
        if row.pk in scores
    ]
