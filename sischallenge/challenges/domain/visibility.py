"""Who may see what. Challenges, submissions and scores reach a reader only through here."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404

from evaluator.manifest import id_key
from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain import ranking, schedule, teams
from sischallenge.challenges.models import (
    Challenge,
    Division,
    Entry,
    GroundTruth,
    Phase,
    PublishedResult,
    Status,
    Submission,
    Team,
)

Scores = dict[str, float]
METHOD_DETAILS = ("method", "description", "paper_url", "code_url")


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


def may_import_over(user: Reader, existing: Challenge | None) -> bool:
    return organizes(user, existing) if existing else user.is_staff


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
    own = Q(team__in=teams.teams_of(user))
    visible = Submission.objects.filter(own | Q(phase__challenge__in=organized_by(user)))
    return visible.select_related(
        "team", "division", "result", "phase__challenge", "phase__ground_truth"
    )


def basis(phase: Phase) -> ranking.Basis:
    """A private sequence is hidden in every phase of the challenge that has the same labels.

    After the reveal it is shown, but still has no say in which submission stands.
    """
    hidden: set[str] = set()
    own: set[str] = set()
    truths = GroundTruth.objects.filter(phase__challenge=phase.challenge_id)
    for truth in truths.select_related("phase"):
        keys = {id_key(name) for name in truth.phase.private_sequences}
        private = {row["fingerprint"] for row in truth.summary if id_key(row["sequence"]) in keys}
        if not schedule.is_revealed(truth.phase):
            hidden |= private
        if truth.phase_id == phase.pk:
            own |= private
    summary = phase.ground_truth.summary if phase.ground_truth else []
    shown = [row for row in summary if row["fingerprint"] not in hidden]
    return {
        "ground_truth": phase.ground_truth_id,
        "choose_by": [row["sequence"] for row in shown if row["fingerprint"] not in own],
        "show": [row["sequence"] for row in shown],
    }


def public_labels(phase: Phase) -> GroundTruth | None:
    """Never a file that holds a hidden sequence, whatever the phase says."""
    truth = phase.ground_truth
    if not (truth and phase.public_labels and truth.covers_file):
        return None
    return truth if basis(phase)["show"] == truth.sequence_ids else None


class ScoreView:
    """The scores of one phase, as one reader may see them."""

    def __init__(self, phase: Phase, user: Reader) -> None:
        self.phase = phase
        self.is_organizer = organizes(user, phase.challenge)
        self.feedback = Phase.Feedback.FULL if self.is_organizer else phase.feedback
        everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
        self._basis = basis(phase)
        self.sequences = everything if self.is_organizer else self._basis["show"]
        self._standing: dict[int, set[int]] = {}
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

    def stands(self, submission: Submission) -> bool:
        """Whether it is its team's entry on the leaderboard."""
        if submission.team_id not in self._standing:
            ranking.refresh(self.phase, self._basis)
            entries = self.phase.entries.filter(team=submission.team_id)
            self._standing[submission.team_id] = set(entries.values_list("submission", flat=True))
        return submission.pk in self._standing[submission.team_id]

    def _rows(self, combined: Scores, sequences: dict[str, Scores]) -> dict[str, Any]:
        if self.feedback == Phase.Feedback.COMBINED:
            sequences = {}
        return {
            "combined": _row(combined, self.feedback),
            "sequences": {name: _row(row, self.feedback) for name, row in sequences.items()},
        }


@dataclass(frozen=True)
class Standing:
    rank: int | None  # within its division; None for a reference entry
    team: str
    division: str | None
    submitted_at: datetime
    scores: Scores
    own_submission: int | None  # its id, if it is the reader's team's
    method: str = ""
    description: str = ""
    paper_url: str = ""
    code_url: str = ""


@dataclass(frozen=True)
class Table:
    division: Division | None
    rows: list[Standing]

    @property
    def leaders(self) -> list[Standing]:
        return [row for row in self.rows if row.rank and row.rank <= 5]


@dataclass(frozen=True)
class Leaderboard:
    protocol: str | None
    final: bool
    sequences: list[str]
    hidden: list[str]
    divisions: list[Division]
    rows: list[Standing]  # best first, over all divisions
    published: list[PublishedResult]

    @property
    def entries(self) -> list[Standing]:
        return [row for row in self.rows if row.rank]

    @property
    def tables(self) -> list[Table]:
        """One to a division, and one for entries from before the challenge had any."""
        tables = [
            Table(one, [row for row in self.rows if row.division == one.slug])
            for one in self.divisions
        ]
        undivided = [row for row in self.rows if row.division is None]
        return [Table(None, undivided), *tables] if undivided or not tables else tables

    @property
    def references(self) -> list[Standing]:
        return [row for row in self.rows if not row.rank]


def leaderboard(
    phase: Phase, own_team: Team | None = None, division: str | None = None
) -> Leaderboard:
    """The same for everyone, organizers too."""
    current = basis(phase)
    entries = ranking.entries(phase, current)
    return _leaderboard(
        phase, entries, current["show"], schedule.has_ended(phase), own_team, division
    )


def final_preview(phase: Phase, user: Reader, division: str | None = None) -> Leaderboard:
    """For organizers: the ranking as the reveal will show it."""
    if not organizes(user, phase.challenge):
        raise Http404
    everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
    entries = ranking.preview(phase, basis(phase), everything)
    return _leaderboard(phase, entries, everything, True, None, division)


def _leaderboard(
    phase: Phase,
    entries: list[Entry],
    sequences: list[str],
    final: bool,
    own_team: Team | None,
    only: str | None,
) -> Leaderboard:
    divisions = [one for one in phase.challenge.divisions.all() if not only or one.slug == only]
    if only and not divisions:
        raise Http404
    slugs: dict[int | None, str] = {one.pk: one.slug for one in divisions}
    ranks: defaultdict[int | None, Iterator[int]] = defaultdict(lambda: count(1))
    rows = []
    for entry in entries:
        if only and entry.division_id not in slugs:
            continue
        submission = entry.submission
        named = final or not submission.anonymous
        details = {name: getattr(submission, name) for name in METHOD_DETAILS if named}
        rows.append(
            Standing(
                rank=None if entry.team.is_reference else next(ranks[entry.division_id]),
                team=entry.team.name if named else "Anonymous",
                division=slugs.get(entry.division_id),
                submitted_at=submission.arrived_at,
                scores=_row(entry.scores, phase.feedback),
                own_submission=submission.pk if entry.team == own_team else None,
                **details,
            )
        )
    published = phase.published.select_related("division")
    truth = phase.ground_truth
    return Leaderboard(
        protocol=truth.protocol if truth else None,
        final=final,
        sequences=sequences,
        hidden=[name for name in truth.sequence_ids if name not in sequences] if truth else [],
        divisions=divisions,
        rows=rows,
        published=[one for one in published if not only or one.division in (None, *divisions)],
    )


def _row(scores: Scores, feedback: str) -> Scores:
    """Counts tell how many objects the labels hold."""
    if feedback == Phase.Feedback.FULL:
        return scores
    return {name: value for name, value in scores.items() if isinstance(value, float)}
