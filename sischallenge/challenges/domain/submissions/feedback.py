"""What a reader learns of a submission's scores."""

from typing import Any

from evaluator import Report
from evaluator.diagnosis.findings import Findings
from evaluator.protocols import PROTOCOLS
from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain.access.visibility import Sight, shown_scores, shows_sequences
from sischallenge.challenges.domain.leaderboards import entries, totals
from sischallenge.challenges.domain.scoring import diagnoses
from sischallenge.challenges.models import Phase, Status, Submission


class ScoreView(Sight):
    """The scores of one phase, as one reader may see them."""

    def __init__(self, phase: Phase, user: Reader) -> None:
        super().__init__(phase, user)
        self._entries: dict[int | None, dict[int | None, int]] = {}

    def of(self, submission: Submission) -> dict[str, Any] | None:
        """`combined`, `pooled`, `sequences` and `classes`, as in the evaluator's report."""
        if not (report := self._report(submission)):
            return None
        classes = {
            name: self._rows(
                row, report.classes[name]["sequences"] if self.may_place_classes else {}
            )
            for name, row in report.class_scores.items()
        }
        pooled = shown_scores(report.pooled, self.feedback)
        return self._rows(report.combined, report.sequences) | {
            "pooled": pooled,
            "classes": classes,
        }

    @property
    def has_diagnosis(self) -> bool:
        truth = self.phase.ground_truth
        return bool(truth and PROTOCOLS[truth.protocol].is_tracking and self.by_sequence)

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
            entries.refresh(self.phase, self.basis)
            own = self.phase.entries.filter(team=submission.team_id or 0)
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
