"""What participants can see and do in a challenge at one moment."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Challenge, Download, GroundTruth, Phase, Status, Team

Rules = dict[str, str]  # each rule's name and value, in words


@dataclass(frozen=True)
class PhaseOutlook:
    phase: Phase
    state: str
    has_ended: bool
    is_revealed: bool
    rules: Rules
    labels: GroundTruth | None  # the newest, which the next two speak of
    shown: dict[str, set[str]]  # sequences, with their fingerprints
    hidden: dict[str, set[str]]
    offers_labels: bool
    basis: visibility.Basis
    ranking: list[tuple[int, str]] | None  # submissions and teams; None while it is to be rebuilt
    anonymous_teams: int
    submissions: int
    deadlines: dict[Team, datetime]  # of the teams that have a later one

    @property
    def name(self) -> str:
        return f"“{self.phase.title}”"


@dataclass(frozen=True)
class Outlook:
    challenge: Challenge
    is_live: bool  # whether anyone but organizers can be affected
    rules: Rules
    phases: dict[int, PhaseOutlook]
    downloads: dict[str, Download]  # by stored file
    hidden_labels: dict[str, GroundTruth]  # by content


def outlook(number: int | None) -> Outlook | None:
    """The outlook of the challenge with this id, or None if there is none."""
    challenge = Challenge.objects.filter(pk=number or 0).first()
    if challenge is None:
        return None
    truths = visibility.unpublished_labels(challenge.pk)
    return Outlook(
        challenge=challenge,
        is_live=not challenge.draft or _entered(challenge),
        rules={
            "terms": f"“{challenge.terms}”" if challenge.terms else "none",
            "admission of teams": "by organizers" if challenge.approval else "automatic",
            "largest team": _number(challenge.max_team_size),
            "divisions": ", ".join(challenge.divisions.values_list("slug", flat=True)) or "none",
        },
        phases={phase.pk: _of_phase(phase) for phase in challenge.phases.all()},
        downloads={str(one.file): one for one in challenge.downloads.filter(url="")},
        hidden_labels={truth.sha256: truth for truth in truths},
    )


def _entered(challenge: Challenge) -> bool:
    outsiders = challenge.memberships.exclude(user__in=challenge.organizers.all())
    return outsiders.filter(team__submissions__isnull=False).exists()


def _of_phase(phase: Phase) -> PhaseOutlook:
    now, labels, basis = timezone.now(), ground_truth.newest(phase), visibility.basis(phase)
    hidden, _ = visibility.private_fingerprints(phase, after_switches=True)
    sequences = labels.fingerprints if labels else {}
    has_ended = schedule.has_ended(phase)
    anonymous = phase.submissions.filter(anonymous=True, status=Status.SCORED, withdrawn=False)
    granted = Team.objects.filter(grants__phase=phase, grants__closes__gt=now)
    return PhaseOutlook(
        phase=phase,
        state=schedule.state(phase, now),
        has_ended=has_ended,
        is_revealed=bool(phase.private_sequences) and schedule.is_revealed(phase),
        rules=_rules(phase, labels),
        labels=labels,
        shown={name: marks for name, marks in sequences.items() if marks.isdisjoint(hidden)},
        hidden={name: marks for name, marks in sequences.items() if marks & hidden},
        offers_labels=visibility.public_labels(phase, phase.opens) is not None,
        basis=basis,
        ranking=_ranking(phase, basis),
        anonymous_teams=0 if has_ended else anonymous.values("team").distinct().count(),
        submissions=phase.submissions.filter(check_only=False).count(),
        deadlines={team: time for team in granted if (time := schedule.deadline(phase, team))},
    )


def _ranking(phase: Phase, basis: visibility.Basis) -> list[tuple[int, str]] | None:
    """While every sequence is private, the one that the reveal will show."""
    if phase.ranked_on != basis or phase.ground_truth is None:
        return None
    everything = phase.ground_truth.sequence_ids
    rows = (
        entries.stored(phase)
        if basis["show"]
        else entries.preview(phase, basis | {"show": everything})
    )
    return [(row.submission, row.team) for row in rows if not row.is_reference]


def _rules(phase: Phase, labels: GroundTruth | None) -> Rules:
    def stated(time: datetime | None) -> str:
        return schedule.as_stated(time, phase.utc_offset) if time else "none"

    return {
        "opening": stated(phase.opens),
        "deadline": stated(phase.closes),
        "deadline for reports": stated(phase.reports_due),
        "reveal": stated(phase.reveal),
        "daily limit": _number(phase.daily_limit),
        "total limit": _number(phase.total_limit),
        "feedback": phase.feedback,
        "ranking metric": phase.columns_on(labels).ranked_by,
        "private sequences": ", ".join(sorted(phase.private_sequences)) or "none",
        "protocol": f"{labels.protocol} (revision {labels.revision})" if labels else "none",
    }


def _number(limit: int | None) -> str:
    return "no limit" if limit is None else str(limit)
