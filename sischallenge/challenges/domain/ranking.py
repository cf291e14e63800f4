"""Each team's standing submission, kept as the entries of a leaderboard.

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
    """By unrounded HOTA, then by earlier arrival."""
    if phase.ranked_on != basis:
        _rebuild(phase, basis)
    ranked = phase.entries.order_by("-hota", "submission__arrived_at", "submission")
    return list(ranked.select_related("team", "submission"))


def update(submission: Submission) -> None:
    """After a change to one submission. Its phase must be locked."""
    phase = submission.phase
    if phase.ranked_on.get("ground_truth") != phase.ground_truth_id:
        return
    submission.public_hota = _public_hota(submission, phase.ranked_on)
    submission.save(update_fields=["public_hota"])
    phase.entries.filter(team=submission.team_id).delete()
    _enter(phase, phase.submissions.filter(team=submission.team_id))


@transaction.atomic
def _rebuild(stale: Phase, basis: Basis) -> None:
    phase = locked(stale)
    old, phase.ranked_on = phase.ranked_on, basis
    if old == basis or phase.ground_truth_id != basis["ground_truth"]:
        return
    if (old.get("ground_truth"), old.get("choose_by")) != (
        basis["ground_truth"],
        basis["choose_by"],
    ):
        scored = phase.submissions.filter(status=Status.SCORED).select_related("result")
        changed = [
            Submission(pk=one.pk, public_hota=_public_hota(one, basis))
            for one in scored.iterator(500)
        ]
        Submission.objects.bulk_update(changed, ["public_hota"], batch_size=200)
    phase.entries.all().delete()
    _enter(phase, phase.submissions.all())
    phase.save(update_fields=["ranked_on"])
    stale.ranked_on = basis


def _public_hota(submission: Submission, basis: Basis) -> float | None:
    if submission.status != Status.SCORED or not submission.result or not basis["choose_by"]:
        return None
    return report_on(submission.result, basis["choose_by"]).combined["HOTA"]


def _enter(phase: Phase, submissions: QuerySet[Submission]) -> None:
    """The best public HOTA stands or, where there is none, the latest submission."""
    basis: Basis = phase.ranked_on
    if not basis["show"]:
        return
    order = (F("public_hota").desc(), "arrived_at") if basis["choose_by"] else ("-arrived_at",)
    standing: dict[int, int] = {}
    scored = submissions.filter(status=Status.SCORED).order_by(*order)
    for team_id, result_id in scored.values_list("team", "result"):
        standing.setdefault(team_id, result_id)
    rows = []
    for result in Result.objects.select_related("submission").in_bulk(standing.values()).values():
        scores = report_on(result, basis["show"]).combined
        submission = result.submission
        rows.append(
            Entry(
                phase=phase,
                team_id=submission.team_id,
                submission=submission,
                hota=scores["HOTA"],
                scores=scores,
            )
        )
    Entry.objects.bulk_create(rows)
