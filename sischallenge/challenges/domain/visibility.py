"""Who may see what. Challenges, submissions and scores reach a reader only through here."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from evaluator.manifest import id_key
from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain import ranking
from sischallenge.challenges.models import Challenge, GroundTruth, Phase, Status, Submission, Team

Scores = dict[str, float]


def organized_by(user: Reader) -> QuerySet[Challenge]:
    if not user.is_authenticated:
        return Challenge.objects.none()
    return (
        Challenge.objects.all() if user.is_superuser else Challenge.objects.filter(organizers=user)
    )


def organizes(user: Reader, challenge: Challenge) -> bool:
    return organized_by(user).filter(pk=challenge.pk).exists()


def may_use_admin(user: Reader) -> bool:
    return user.is_active and (user.is_staff or organized_by(user).exists())


def challenges(user: Reader) -> QuerySet[Challenge]:
    return Challenge.objects.filter(Q(draft=False) | Q(pk__in=organized_by(user)))


def phases(user: Reader) -> QuerySet[Phase]:
    return Phase.objects.filter(challenge__in=challenges(user)).select_related(
        "challenge", "ground_truth"
    )


def submissions(user: Reader) -> QuerySet[Submission]:
    """Those of the user's teams, and all in the challenges that the user organizes."""
    if not user.is_authenticated:
        return Submission.objects.none()
    own = Q(team__in=Team.objects.filter(memberships__user=user))
    visible = Submission.objects.filter(own | Q(phase__challenge__in=organized_by(user)))
    return visible.select_related("team", "result", "phase__challenge", "phase__ground_truth")


def basis(phase: Phase) -> ranking.Basis:
    """A private sequence is hidden in every phase of the challenge that has the same labels."""
    private = set()
    for truth in GroundTruth.objects.filter(phase__challenge=phase.challenge_id).select_related(
        "phase"
    ):
        keys = {id_key(name) for name in truth.phase.private_sequences}
        private |= {row["fingerprint"] for row in truth.summary if id_key(row["sequence"]) in keys}
    summary = phase.ground_truth.summary if phase.ground_truth else []
    public = [row["sequence"] for row in summary if row["fingerprint"] not in private]
    return {"ground_truth": phase.ground_truth_id, "choose_by": public, "show": public}


class ScoreView:
    """The scores of one phase, as one reader may see them."""

    def __init__(self, phase: Phase, user: Reader) -> None:
        self.phase = phase
        self.is_organizer = organizes(user, phase.challenge)
        self.feedback = Phase.Feedback.FULL if self.is_organizer else phase.feedback
        everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
        self.sequences = everything if self.is_organizer else basis(phase)["show"]
        self.hidden = [name for name in everything if name not in self.sequences]

    def of(self, submission: Submission) -> dict[str, Any] | None:
        """`combined`, `sequences` and `classes`, as in the evaluator's report."""
        result = submission.result
        if submission.status != Status.SCORED or not result or not self.sequences:
            return None
        if result.ground_truth_id != self.phase.ground_truth_id:
            return None  # the labels changed between two reads
        report = ranking.report_on(result, self.sequences)
        classes = {name: self._rows(**scores) for name, scores in report.classes.items()}
        return self._rows(report.combined, report.sequences) | {"classes": classes}

    def _rows(self, combined: Scores, sequences: dict[str, Scores]) -> dict[str, Any]:
        if self.feedback == Phase.Feedback.COMBINED:
            sequences = {}
        return {
            "combined": _row(combined, self.feedback),
            "sequences": {name: _row(row, self.feedback) for name, row in sequences.items()},
        }


@dataclass(frozen=True)
class Standing:
    rank: int
    team: str
    method: str
    submitted_at: datetime
    scores: Scores
    own_submission: int | None  # its id, if it is the reader's team's


@dataclass(frozen=True)
class Leaderboard:
    protocol: str | None
    sequences: list[str]
    hidden: list[str]
    entries: list[Standing]


def leaderboard(phase: Phase, own_team: Team | None = None) -> Leaderboard:
    """The same for everyone, organizers too."""
    current = basis(phase)
    everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
    standings = [
        Standing(
            rank=rank,
            team=entry.team.name,
            method=entry.submission.method,
            submitted_at=entry.submission.arrived_at,
            scores=_row(entry.scores, phase.feedback),
            own_submission=entry.submission_id if entry.team == own_team else None,
        )
        for rank, entry in enumerate(ranking.entries(phase, current), 1)
    ]
    hidden = [name for name in everything if name not in current["show"]]
    protocol = phase.ground_truth.protocol if phase.ground_truth else None
    return Leaderboard(protocol, current["show"], hidden, standings)


def _row(scores: Scores, feedback: str) -> Scores:
    """Counts tell how many objects the labels hold."""
    if feedback == Phase.Feedback.FULL:
        return scores
    return {name: value for name, value in scores.items() if isinstance(value, float)}
