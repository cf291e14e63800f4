"""Who may see what. Every page, export and answer of the API goes by these rules."""

import math
from datetime import datetime
from functools import cached_property
from typing import Any, TypedDict

from django.db.models import Q, QuerySet
from django.utils import timezone

from evaluator.manifest import id_key
from evaluator.reports.table import rates_of
from sischallenge.accounts.authentication import Reader
from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access import memberships, schedule
from sischallenge.challenges.models import (
    Answer,
    Challenge,
    Entry,
    FirstMasks,
    GroundTruth,
    Phase,
    Submission,
)

METHOD_DETAILS = ("method", "description", "paper_url", "code_url")


class Basis(TypedDict):
    """What a leaderboard rests on."""

    ground_truth: int | None
    ranked_by: str
    protocol: str
    choose_by: list[str]  # the sequences that decide which of a team's submissions stands
    show: list[str]  # the sequences that an entry's scores come from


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


def may_read(user: Reader, answer: Answer) -> bool:
    """A public answer is anyone's only while it stands beside its team's name."""
    challenge, submission = answer.question.challenge, answer.submission
    team = submission.team if submission else answer.team
    if organizes(user, challenge) or (team and team == memberships.team_of(user, challenge)):
        return True
    standing = Entry.objects.filter(Q(submission=submission) if submission else Q(team=team))
    return (answer.question.public and not challenge.draft) and any(
        not one.submission.anonymous or schedule.has_ended(one.phase) for one in standing
    )


def _own(user: User) -> Q:
    """Those of the user's teams, and the user's own that have no team or an empty one."""
    return Q(team__in=memberships.teams_of(user)) | Q(
        Q(team=None) | Q(team__disbanded=True), author=user
    )


def guarded_labels(challenge: int) -> list[GroundTruth]:
    """All that the challenge has had, less another phase's public file that was used by mistake."""
    rows = GroundTruth.objects.filter(phase__challenge=challenge)
    truths = list(rows.select_related("phase").defer("manifest"))
    public = [one for one in truths if one.phase.public_labels]

    def was_a_mistake(truth: GroundTruth) -> bool:
        is_current = truth.pk >= (truth.phase.ground_truth_id or math.inf)
        return not is_current and any(
            one.phase_id != truth.phase_id and one.sha256 == truth.sha256 and one.pk < truth.pk
            for one in public
        )

    return [one for one in truths if not was_a_mistake(one)]


def unpublished_labels(challenge: int) -> list[GroundTruth]:
    return [one for one in guarded_labels(challenge) if not one.phase.public_labels]


def private_fingerprints(phase: Phase, after_switches: bool = False) -> tuple[set[str], set[str]]:
    """Those that are hidden in the challenge, and those that the phase itself makes private.

    Labels that are being replaced keep what was private in them, until the switch.
    """
    hidden: set[str] = set()
    own: set[str] = set()
    for truth in guarded_labels(phase.challenge_id):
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


def basis(phase: Phase, labels: GroundTruth | None = None) -> Basis:
    """A private sequence is hidden in every phase of the challenge that has the same labels.

    After the reveal it is shown, but still has no say in which submission stands.
    """
    hidden, own = private_fingerprints(phase)
    labels = labels or phase.ground_truth
    sequences = labels.fingerprints if labels else {}
    shown = [name for name, marks in sequences.items() if marks.isdisjoint(hidden)]
    return {
        "ground_truth": labels.pk if labels else None,
        "ranked_by": phase.columns_on(labels).ranked_by if labels else "",
        "protocol": labels.protocol if labels else "",
        "choose_by": [name for name in shown if sequences[name].isdisjoint(own)],
        "show": shown,
    }


def may_still_show(old: Basis, new: Basis) -> bool:
    """Whether entries on the old basis can stay in view until they are rebuilt."""
    return (
        bool(old)
        and (old["ground_truth"], old["ranked_by"]) == (new["ground_truth"], new["ranked_by"])
        and {*old["show"]} <= {*new["show"]}
    )


def public_labels(phase: Phase, now: datetime | None = None) -> GroundTruth | None:
    """Whatever the phase says, never labels that are hidden, or that another is competing on."""
    truth = phase.ground_truth
    if not (truth and phase.public_labels and truth.covers_file) or phase.next_ground_truth_id:
        return None
    if schedule.state(phase, now or timezone.now()) == "upcoming":
        return None
    fingerprints = set().union(*truth.fingerprints.values())
    for other in unpublished_labels(phase.challenge_id):
        shared = not all(map(fingerprints.isdisjoint, other.fingerprints.values()))
        if shared and not schedule.has_ended(other.phase):
            return None
    return truth if basis(phase)["show"] == truth.sequence_ids else None


def first_masks(phase: Phase) -> FirstMasks | None:
    """Participants start from them, so they are public once the phase opens, private ones too."""
    if schedule.state(phase, timezone.now()) == "upcoming":
        return None
    return FirstMasks.objects.filter(ground_truth=phase.ground_truth_id or 0).first()


def manifest(phase: Phase) -> dict[str, Any] | None:
    """Objects' ids and first frames come from the first masks, and are public when those are."""
    if phase.ground_truth is None:
        return None
    whole: dict[str, Any] = phase.ground_truth.manifest
    if schedule.state(phase, timezone.now()) != "upcoming":
        return whole
    sequences = [{key: one[key] for key in one if key != "objects"} for one in whole["sequences"]]
    return whole | {"sequences": sequences}


class Sight:
    """How much of one phase's scores a reader may see."""

    def __init__(self, phase: Phase, user: Reader) -> None:
        self.phase, self.basis = phase, basis(phase)
        self.is_organizer = organizes(user, phase.challenge)
        self.feedback = Phase.Feedback.FULL if self.is_organizer else phase.feedback
        everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
        self.sequences = everything if self.is_organizer else self.basis["show"]
        self.hidden = [name for name in everything if name not in self.sequences]

    @cached_property
    def may_diagnose(self) -> bool:
        """Whether the reader may have what reveals the labels."""
        return self.is_organizer or public_labels(self.phase) is not None

    @property
    def by_sequence(self) -> bool:
        return shows_sequences(self.feedback) or self.may_diagnose

    @cached_property
    def may_place_classes(self) -> bool:
        """Whether the reader may learn which classes a sequence holds, which is a label."""
        truth = self.phase.ground_truth
        has_one_class = truth is not None and len(truth.manifest["categories"]) == 1
        return has_one_class or self.feedback == Phase.Feedback.FULL or self.may_diagnose


def shows_sequences(feedback: str) -> bool:
    return feedback != Phase.Feedback.COMBINED


def shown_scores(scores: dict[str, float], feedback: str) -> dict[str, float]:
    return scores if feedback == Phase.Feedback.FULL else rates_of(scores)
