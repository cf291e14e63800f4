"""What the API takes and answers."""

from datetime import datetime
from typing import Literal

from django.utils import timezone
from ninja import Field, Schema

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.models import Phase

Scores = dict[str, int | float]


class Problem(Schema):
    detail: str


class Me(Schema):
    username: str


class DivisionOut(Schema):
    slug: str
    title: str


class QuotaOut(Schema):
    division: DivisionOut | None
    left_today: int | None
    left_in_all: int | None
    refills_at: datetime
    inherited: int = Field(description="Used by members before they were in the team.")


class PhaseOut(Schema):
    slug: str
    title: str
    state: Literal["upcoming", "open", "closed"]
    opens: datetime | None
    closes: datetime | None
    daily_limit: int | None
    total_limit: int | None

    @staticmethod
    def resolve_state(phase: Phase) -> str:
        return schedule.state(phase, timezone.now())


class ChallengeOut(Schema):
    slug: str
    title: str
    summary: str
    divisions: list[DivisionOut]
    phases: list[PhaseOut]


class ClassScores(Schema):
    combined: Scores
    sequences: dict[str, Scores]


class SubmissionScores(ClassScores):
    pooled: Scores = Field(description="Every class's masks in one sum. `combined` ranks.")
    classes: dict[str, ClassScores]
    objects: dict[str, dict[str, Scores]] = Field(
        {}, description="Under J and F, by sequence and id. Only if you may see the labels."
    )


class Accepted(Schema):
    id: int
    status: Literal["queued", "running", "scored", "valid", "rejected", "failed"]


class Method(Schema):
    method: str = ""
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    anonymous: bool = False


class Upload(Method):
    anonymous: bool | None = Field(  # type: ignore[assignment]
        None, description="For the whole team in this phase. Left out, it stays as it is."
    )
    division: str = Field("", description="A slug. The default is the challenge's first division.")
    check_only: bool = Field(False, description="Validate without scoring, at no cost in quota.")


class Changes(Method):
    chosen: bool = False
    withdrawn: bool = False


class CombinedScores(Schema):
    combined: Scores


class SubmissionFacts(Changes, Accepted):
    challenge: str
    phase: str
    division: str | None
    check_only: bool
    on_leaderboard: bool
    removed: bool = Field(description="Taken off the leaderboard by the organizers.")
    arrived_at: datetime
    protocol: str | None
    revision: int | None
    ranked_by: str
    error: str | None
    warnings: list[str]


class SubmissionInList(SubmissionFacts):
    scores: CombinedScores | None


class SubmissionOut(SubmissionFacts):
    scores: SubmissionScores | None


class EntryOut(Schema):
    rank: int | None
    team: str
    division: str | None
    method: str
    description: str
    paper_url: str
    code_url: str
    submitted_at: datetime
    scores: Scores
    affiliation: str
    verified: bool
    answers: dict[str, str] = Field(description="The public ones, by the question's slug.")


class QuestionOut(Schema):
    slug: str
    title: str
    kind: Literal["text", "choice", "yes_no", "link", "pdf"]
    options: list[str]
    required: bool
    public: bool
    answer: str = Field(description="Empty if there is none. Of a PDF, its address on this site.")


class PublishedOut(Schema):
    name: str
    division: str | None
    scores: Scores
    hota: float | None
    mota: float | None
    idf1: float | None
    citation: str
    url: str


class LeaderboardOut(Schema):
    protocol: str | None
    revision: int | None = Field(description="Of the protocol. It rises when its rules change.")
    ranked_by: str
    classes: list[str] = Field(description="Each has a leaderboard, with `?class=NAME`.")
    class_name: str | None = Field(alias="class", description="The one that the scores are of.")
    final: bool
    updating: bool = Field(description="Entries are being rebuilt, and old or missing meanwhile.")
    sequences: list[str] = Field(description="Those that the scores come from.")
    entries: list[EntryOut] = Field(description="Best first. A rank counts within its division.")
    references: list[EntryOut] = Field(description="Scored here, and unranked.")
    published: list[PublishedOut] = Field(description="From the literature, not scored here.")
