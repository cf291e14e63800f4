"""What a reader learns of a submission's scores."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from evaluator import Report
from evaluator.diagnosis.findings import Findings
from evaluator.protocols import PROTOCOLS
from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain.access.visibility import (
    Sight,
    may_still_show,
    shown_scores,
    shows_sequences,
)
from sischallenge.challenges.domain.leaderboards import totals
from sischallenge.challenges.domain.scoring import diagnoses
from sischallenge.challenges.models import Phase, Status, Submission


class ScoreView(Sight):
    """The scores of one phase, as one reader may see them."""

    def __init__(self, phase: Phase, user: Reader) -> None:
        super().__init__(phase, user)
        self._entries: dict[int | None, dict[int | None, int]] = {}

    def of(
        self, submission: Submission, page: Iterable[str] | None = None
    ) -> dict[str, Any] | None:
        """`combined`, `pooled`, `sequences` and `classes`, as in the evaluator's report.

        Given a page of sequences, it has the rows of only those.
        """
        if not (report := self._report(submission)):
            return None
        part = report.only(set(page)) if page else report
        placed = part.classes if self.may_place_classes else {}
        classes = {
            name: self._rows(row, placed[name]["sequences"] if name in placed else {})
            for name, row in report.class_scores.items()
        }
        rest: dict[str, Any] = {
            "pooled": shown_scores(report.pooled, self.feedback),
            "classes": classes,
        }
        if self.may_diagnose and part.objects:
            rest["objects"] = part.objects
        return self._rows(report.combined, part.sequences) | rest

    def combined(self, submissions: Iterable[Submission]) -> dict[int, totals.Scores]:
        """By submission, for those of this phase. It reads no tallies, and so suits a list."""
        truth = self.phase.ground_truth
        if not (truth and self.sequences):
            return {}
        scored = [one for one in submissions if one.status == Status.SCORED]
        found = totals.combined(scored, truth.pk, truth.protocol, self.sequences)
        return {number: shown_scores(row, self.feedback) for number, row in found.items()}

    @property
    def has_diagnosis(self) -> bool:
        """Only HOTA has curves that tell nothing of the labels."""
        truth = self.phase.ground_truth
        if not (truth and (rules := PROTOCOLS[truth.protocol]).has_diagnosis):
            return False
        return self.by_sequence if rules.is_tracking else self.may_diagnose

    def report(self, submission: Submission) -> Report | None:
        """The report for charts and tables. Its counts are only for those who may diagnose."""
        return self._report(submission) if self.has_diagnosis else None

    def findings(self, submission: Submission) -> Findings | None:
        truth = self.phase.ground_truth
        if not (truth and self.may_diagnose and self._report(submission)):
            return None
        return diagnoses.findings(submission, truth)

    def stands(self, submission: Submission) -> bool:
        """Whether it is its team's entry on the leaderboard."""
        return self.entry_beside(submission) == submission.pk

    def entry_beside(self, submission: Submission) -> int | None:
        """The submission that is the entry of the same team and division."""
        if submission.team_id not in self._entries:
            is_shown = may_still_show(self.phase.ranked_on, self.basis)
            own = self.phase.entries.filter(team=(is_shown and submission.team_id) or 0)
            found = own.values_list("submission__division", "submission")
            self._entries[submission.team_id] = dict(found)
        return self._entries[submission.team_id].get(submission.division_id)

    def _report(self, submission: Submission) -> Report | None:
        result, truth = submission.result, self.phase.ground_truth
        if submission.status != Status.SCORED or not result or not truth or not self.sequences:
            return None
        if result.ground_truth_id != truth.pk:
            return None  # the labels changed between two reads
        return totals.report_on(result, self.sequences, truth.protocol)

    def _rows(self, combined: totals.Scores, sequences: dict[str, totals.Scores]) -> dict[str, Any]:
        rows = sequences.items() if shows_sequences(self.feedback) else ()
        return {
            "combined": shown_scores(combined, self.feedback),
            "sequences": {name: shown_scores(row, self.feedback) for name, row in rows},
        }


def listing(
    submissions: QuerySet[Submission], user: Reader
) -> list[tuple[Submission, ScoreView, totals.Scores | None]]:
    """Each with the view of its phase, and its combined scores."""
    rows = list(submissions.defer("result__packed_tallies", "result__totals"))
    views = {phase: ScoreView(phase, user) for phase in {one.phase for one in rows}}
    scores = {number: row for view in views.values() for number, row in view.combined(rows).items()}
    return [(one, views[one.phase], scores.get(one.pk)) for one in rows]
