"""What a paper on the challenge says of a phase."""

from dataclasses import dataclass

import numpy as np

from sischallenge.challenges.domain.leaderboards import intervals
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard, Standing, Table
from sischallenge.challenges.models import Phase, Status, Team


@dataclass(frozen=True)
class Line:
    entry: Standing
    certainty: intervals.Certainty | None
    gain: float | None  # in the metric that ranks, over the baseline
    relative_gain: float | None
    ranks_without_one: tuple[int, int] | None  # best and worst, with any one sequence left out


@dataclass(frozen=True)
class Section:
    table: Table
    baseline: Standing | None
    lines: list[Line]


def participation(phase: Phase) -> dict[str, int]:
    """Counts of people, teams and uploads, for the teams that are admitted and have members."""
    challenge = phase.challenge
    admitted = [Team.Admission.ADMITTED] + [Team.Admission.PENDING] * (not challenge.approval)
    members = challenge.memberships.filter(left_at=None, team__admission__in=admitted)
    uploads = phase.submissions.filter(team__in=members.values("team"), check_only=False)
    scored = uploads.filter(status=Status.SCORED)
    return {
        "participants": members.count(),
        "teams": members.values("team").distinct().count(),
        "submitting_teams": scored.values("team").distinct().count(),
        "scored": scored.count(),
        "rejected": uploads.filter(status=Status.REJECTED).count(),
    }


def sections(board: Leaderboard) -> list[Section]:
    """The baseline is a division's best reference entry."""
    certainties, found = intervals.of(board), []
    for table in board.tables:
        baseline = next((row for row in table.rows if not row.rank), None)
        ranges = _ranks_without_one(board, [row for row in table.rows if row.rank])
        lines = []
        for row in table.rows:
            base = board.score(baseline) if baseline and row.rank else None
            gain = None if base is None else board.score(row) - base
            relative = gain / base if gain is not None and base else None
            lines.append(Line(row, certainties.get(row), gain, relative, ranges.get(row)))
        found.append(Section(table, baseline, lines))
    return found


def _ranks_without_one(board: Leaderboard, rows: list[Standing]) -> dict[Standing, tuple[int, int]]:
    if len(board.sequences) < 2 or not rows:
        return {}
    reports, weights = intervals.reports(board, rows), 1 - np.eye(len(board.sequences))
    scores = np.array([reports[row].weighted(weights)[board.columns.ranked_by] for row in rows])
    ranks = 1 + (scores[None] > scores[:, None]).sum(axis=1)
    return {row: (int(own.min()), int(own.max())) for row, own in zip(rows, ranks, strict=True)}
