"""Who may see what. Challenges, submissions and scores reach a reader only through here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import Http404
from django.utils import timezone

from evaluator import Report
from evaluator.diagnosis.findings import Findings
from evaluator.manifest import id_key
from evaluator.reports.table import rates_of
from sischallenge.accounts.authentication import Reader
from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access import memberships, schedule
from sischallenge.challenges.domain.leaderboards import entries, totals
from sischallenge.challenges.domain.leaderboards.boards import (
    ANONYMOUS,
    Leaderboard,
    Standing,
    Standings,
    assemble,
)
from sischallenge.challenges.domain.scoring import diagnoses
from sischallenge.challenges.models import (
    Challenge,
    GroundTruth,
    Phase,
    Status,
    Submission,
)

Scores = dict[str, float]
Records = tuple[tuple[datetime, float], ...]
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
    visible = Submission.objects.filter(_own(user) | Q(phase__challenge__in=organized_by(user)))
    return visible.select_related(
        "team", "division", "result", "phase__challenge", "phase__ground_truth"
    )


def own_submissions(user: User) -> QuerySet[Submission]:
    """Only those of the user's teams, for organizers too."""
    return submissions(user).filter(_own(user))


def uploaded_files(user: Reader) -> QuerySet[Submission]:
    """Those whose file the user may download. A person's own stay theirs after leaving a team."""
    if not user.is_authenticated:
        return Submission.objects.none()
    return Submission.objects.filter(Q(author=user) | Q(pk__in=submissions(user).values("pk")))


def _own(user: User) -> Q:
    return Q(team__in=memberships.teams_of(user)) | Q(team=None, author=user)


def guarded_labels(challenge: int) -> QuerySet[GroundTruth]:
    """All that the challenge has had, less another phase's public file that was used by mistake."""
    truths = GroundTruth.objects.filter(phase__challenge=challenge)
    public_before = truths.filter(
        ~Q(phase=OuterRef("phase")),
        phase__public_labels=True,
        sha256=OuterRef("sha256"),
        pk__lt=OuterRef("pk"),
    )
    is_current = Q(pk__gte=F("phase__ground_truth"))
    return truths.filter(is_current | ~Exists(public_before)).select_related("phase")


def private_fingerprints(phase: Phase, after_switches: bool = False) -> tuple[set[str], set[str]]:
    """Those that are hidden in the challenge, and those that the phase itself makes private.

    Labels that are being replaced keep what was private in them, until the switch.
    """
    hidden: set[str] = set()
    own: set[str] = set()
    for truth in guarded_labels(phase.challenge_id).defer("manifest"):
        keys = {id_key(name) for name in truth.phase.private_sequences}
        if truth.pk == truth.phase.ground_truth_id and not after_switches:
            keys |= {id_key(name) for name in truth.private_until_replaced}
        marks = truth.fingerprints.items() if keys else ()
        private = {one for name, some in marks if id_key(name) in keys for one in some}
        if not schedule.is_revealed(truth.phase):
            hidden |= private
        if truth.phase_id == phase.pk:
            own |= private
    return hidden, own


def basis(phase: Phase, labels: GroundTruth | None = None) -> entries.Basis:
    """A private sequence is hidden in every phase of the challenge that has the same labels.

    After the reveal it is shown, but still has no say in which submission stands.
    """
    hidden, own = private_fingerprints(phase)
    labels = labels or phase.ground_truth
    sequences = labels.fingerprints if labels else {}
    shown = [name for name, marks in sequences.items() if marks.isdisjoint(hidden)]
    return {
        "ground_truth": labels.pk if labels else None,
        "choose_by": [name for name in shown if sequences[name].isdisjoint(own)],
        "show": shown,
    }


def public_labels(phase: Phase, now: datetime | None = None) -> GroundTruth | None:
    """Whatever the phase says, never labels that are hidden, or that another is competing on."""
    truth = phase.ground_truth
    if not (truth and phase.public_labels and truth.covers_file) or phase.next_ground_truth_id:
        return None
    if schedule.state(phase, now or timezone.now()) == "upcoming":
        return None
    fingerprints = set().union(*truth.fingerprints.values())
    others = guarded_labels(phase.challenge_id).filter(phase__public_labels=False)
    for other in others.defer("manifest"):
        shared = not all(map(fingerprints.isdisjoint, other.fingerprints.values()))
        if shared and not schedule.has_ended(other.phase):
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
        self._entries: dict[int | None, dict[int | None, int]] = {}
        self.hidden = [name for name in everything if name not in self.sequences]

    def of(self, submission: Submission) -> dict[str, Any] | None:
        """`combined`, `pooled`, `sequences` and `classes`, as in the evaluator's report."""
        if not (report := self._report(submission)):
            return None
        classes = {
            name: self._rows(row, report.classes[name]["sequences"] if self._may_place else {})
            for name, row in report.class_scores.items()
        }
        pooled = _row(report.pooled, self.feedback)
        return self._rows(report.combined, report.sequences) | {
            "pooled": pooled,
            "classes": classes,
        }

    @cached_property
    def _may_place(self) -> bool:
        """Whether the reader may learn which classes a sequence holds, which is a label."""
        truth = self.phase.ground_truth
        has_one_class = truth is not None and len(truth.manifest["categories"]) == 1
        return has_one_class or self.feedback == Phase.Feedback.FULL or self.may_diagnose

    @cached_property
    def may_diagnose(self) -> bool:
        """Whether the reader may have what reveals the labels."""
        return self.is_organizer or public_labels(self.phase) is not None

    @property
    def by_sequence(self) -> bool:
        return self.feedback != Phase.Feedback.COMBINED or self.may_diagnose

    def report(self, submission: Submission) -> Report | None:
        """For charts and tables of rates. Its counts are only for those who may diagnose."""
        return self._report(submission) if self.by_sequence else None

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
            entries.refresh(self.phase, self._basis)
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

    def _rows(self, combined: Scores, sequences: dict[str, Scores]) -> dict[str, Any]:
        if self.feedback == Phase.Feedback.COMBINED:
            sequences = {}
        return {
            "combined": _row(combined, self.feedback),
            "sequences": {name: _row(row, self.feedback) for name, row in sequences.items()},
        }


def leaderboard(phase: Phase, division: str | None = None) -> Leaderboard:
    """The same for everyone, organizers too."""
    current = basis(phase)
    entries.refresh(phase, current)
    ended, divisions = schedule.has_ended(phase), tuple(phase.challenge.divisions.all())
    version = phase.revision, phase.feedback, tuple(one.slug for one in divisions)
    standings = _stored_standings(phase, ended, version)
    by_sequence = phase.feedback != Phase.Feedback.COMBINED
    return assemble(phase, standings, current["show"], divisions, division, by_sequence)


def final_preview(phase: Phase, user: Reader, division: str | None = None) -> Leaderboard:
    """For organizers: the ranking as the reveal will show it."""
    if not organizes(user, phase.challenge):
        raise Http404
    everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
    standings = _standings(phase, entries.preview(phase, basis(phase) | {"show": everything}), True)
    return assemble(phase, standings, everything, phase.challenge.divisions.all(), division, True)


def records(phase: Phase, board: Leaderboard) -> Records:
    """Each time that the best HOTA rose. With no public sequence, only entries count."""
    entries.refresh(phase, current := basis(phase))
    if not current["choose_by"] or phase.ranked_on != current:
        return _rising((row.submitted_at, row.scores["HOTA"]) for row in board.entries)
    only = board.divisions[0].slug if len(board.divisions) == 1 else None
    return _stored_records(phase, only, phase.revision)


def own_entries(phase: Phase, user: Reader, board: Leaderboard) -> dict[Standing, int]:
    """The rows of the reader's team, with their submissions."""
    team = memberships.team_of(user, phase.challenge)
    return board.by_team.get(team.pk, {}) if team else {}


@lru_cache(maxsize=32)
def _stored_standings(phase: Phase, ended: bool, version: object) -> Standings:
    """`version` is all else that they depend on."""
    return _standings(phase, entries.entries(phase), ended)


@lru_cache(maxsize=32)
def _stored_records(phase: Phase, division: str | None, revision: object) -> Records:
    return _rising(entries.history(phase, division))


def _rising(scores: Iterable[tuple[datetime, float]]) -> Records:
    rising: list[tuple[datetime, float]] = []
    for time, hota in sorted(scores):
        if not rising or hota > rising[-1][1]:
            rising.append((time, hota))
    return tuple(rising)


def _standings(phase: Phase, rows: list[entries.Row], ended: bool) -> Standings:
    ranks: defaultdict[str | None, Iterator[int]] = defaultdict(lambda: count(1))
    standings = Standings([], {})
    for row in rows:
        named = ended or not row.anonymous
        standing = Standing(
            rank=None if row.is_reference else next(ranks[row.division]),
            team=row.team if named else ANONYMOUS,
            division=row.division,
            submitted_at=row.arrived_at,
            scores=_row(row.scores, phase.feedback),
            **{name: getattr(row, name) for name in METHOD_DETAILS if named},
        )
        standings.rows.append(standing)
        standings.by_team.setdefault(row.team_id, {})[standing] = row.submission
    return standings


def _row(scores: Scores, feedback: str) -> Scores:
    return scores if feedback == Phase.Feedback.FULL else rates_of(scores)
