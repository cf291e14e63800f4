"""The standing submission of each team and division, kept as the entries of a leaderboard.

Nothing here knows what is hidden: `visibility` states a basis, and entries are rebuilt whenever
it differs from the one that they were computed on.
"""

from collections.abc import Container
from typing import TypedDict

from django.db import transaction
from django.db.models import F, QuerySet

import evaluator
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Entry, Phase, Result, Status, Submission


class Basis(TypedDict):
    ground_truth: int | None
    choose_by: list[str]  # the sequences that decide which of a team's submissions stands
    show: list[str]  # the sequences that an entry's scores come from


def report_on(result: Result, sequences: Container[str] | None) -> evaluator.Report:
    return evaluator.Report.from_tallies("", result.tallies, sequences)


def entries(phase: Phase, basis: Basis) -> list[Entry]:
    refresh(phase, basis)
    return _best_first(list(phase.entries.select_related("team", "submission")))


def preview(phase: Phase, basis: Basis, show: list[str]) -> list[Entry]:
    """The same submissions, by their scores on other sequences. Nothing is stored."""
    refresh(phase, basis)
    return _best_first(_compute(phase.submissions.all(), basis | {"show": show}))


def update(submission: Submission) -> None:
    """After a new result. The phase must be locked."""
    if _is_current(submission.phase):
        submission.public_hota = _public_hota(submission, submission.phase.ranked_on)
        submission.save(update_fields=["public_hota"])
        update_team(submission.phase, submission.team_id)


def update_team(phase: Phase, team_id: int) -> None:
    """`phase` must be locked."""
    if _is_current(phase):
        phase.entries.filter(team=team_id).delete()
        Entry.objects.bulk_create(_compute(phase.submissions.filter(team=team_id), phase.ranked_on))


def refresh(phase: Phase, basis: Basis) -> None:
    if phase.ranked_on != basis:
        _rebuild(phase, basis)


def _is_current(phase: Phase) -> bool:
    return bool(phase.ranked_on) and phase.ranked_on["ground_truth"] == phase.ground_truth_id


def _best_first(rows: list[Entry]) -> list[Entry]:
    return sorted(rows, key=lambda row: (-row.hota, row.submission.arrived_at, row.submission_id))


@transaction.atomic
def _rebuild(stale: Phase, basis: Basis) -> None:
    phase = locked(stale)
    if phase.ranked_on == basis or phase.ground_truth_id != basis["ground_truth"]:
        return
    if not _is_current(phase) or phase.ranked_on["choose_by"] != basis["choose_by"]:
        scored = phase.submissions.filter(status=Status.SCORED).select_related("result")
        changed = [
            Submission(pk=one.pk, public_hota=_public_hota(one, basis))
            for one in scored.iterator(500)
        ]
        Submission.objects.bulk_update(changed, ["public_hota"], batch_size=200)
    phase.entries.all().delete()
    Entry.objects.bulk_create(_compute(phase.submissions.all(), basis))
    stale.ranked_on = phase.ranked_on = basis
    phase.save(update_fields=["ranked_on"])


def _public_hota(submission: Submission, basis: Basis) -> float | None:
    if submission.status != Status.SCORED or not submission.result or not basis["choose_by"]:
        return None
    return report_on(submission.result, basis["choose_by"]).combined["HOTA"]


def _compute(submissions: QuerySet[Submission], basis: Basis) -> list[Entry]:
    """The team's own choice stands; or else the best public HOTA; or else the latest."""
    if not basis["show"]:
        return []
    eligible = submissions.filter(status=Status.SCORED, withdrawn=False, team__disqualification="")
    order = (F("public_hota").desc(), "arrived_at") if basis["choose_by"] else ("-arrived_at",)
    standing: dict[tuple[int, int | None], int] = {}
    for team, division, number in eligible.order_by("-chosen", *order).values_list(
        "team", "division", "pk"
    ):
        standing.setdefault((team, division), number)
    chosen = Submission.objects.select_related("result", "team").in_bulk(standing.values())
    return [_entry(one, one.result, basis) for one in chosen.values() if one.result]


def _entry(submission: Submission, result: Result, basis: Basis) -> Entry:
    scores = report_on(result, basis["show"]).combined
    return Entry(
        phase_id=submission.phase_id,
        team=submission.team,
        division_id=submission.division_id,
        submission=submission,
        hota=scores["HOTA"],
        scores=scores,
    )
