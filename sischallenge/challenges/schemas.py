"""What the API answers."""

from datetime import datetime
from typing import Literal

from ninja import Schema

Scores = dict[str, int | float]


class Problem(Schema):
    detail: str


class PhaseOut(Schema):
    slug: str
    title: str
    opens: datetime | None
    closes: datetime | None
    daily_limit: int | None
    total_limit: int | None


class ChallengeOut(Schema):
    slug: str
    title: str
    summary: str
    phases: list[PhaseOut]


class ClassScores(Schema):
    combined: Scores
    sequences: dict[str, Scores]


class SubmissionScores(ClassScores):
    classes: dict[str, ClassScores]


class Accepted(Schema):
    id: int
    status: Literal["queued", "running", "scored", "rejected", "failed"]


class SubmissionOut(Accepted):
    challenge: str
    phase: str
    method: str
    arrived_at: datetime
    protocol: str | None
    error: str | None
    warnings: list[str]
    scores: SubmissionScores | None


class EntryOut(Schema):
    rank: int
    team: str
    method: str
    submitted_at: datetime
    scores: Scores


class LeaderboardOut(Schema):
    protocol: str | None
    sequences: list[str]
    entries: list[EntryOut]
