"""The shape of a leaderboard."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import msgspec
from django.utils.crypto import salted_hmac

from evaluator.protocols import Columns
from sischallenge.challenges.models import Division, PublishedResult, Question

ANONYMOUS = "Anonymous"


class Standing(msgspec.Struct, frozen=True, eq=False):
    """A row of a leaderboard. Every field is public."""

    rank: int | None  # within its division; None for a reference entry
    team: str
    division: str | None
    submitted_at: datetime
    scores: dict[str, float]
    method: str = ""
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    affiliation: str = ""
    verified: bool = False
    answers: dict[str, str] = {}

    __hash__ = object.__hash__


@dataclass(frozen=True)
class Table:
    division: Division | None
    rows: list[Standing]

    @property
    def leaders(self) -> list[Standing]:
        return [row for row in self.rows if row.rank][:5]


@dataclass(frozen=True)
class Leaderboard:
    protocol: str | None
    revision: int | None
    columns: Columns
    final: bool
    sequences: list[str]
    hidden: list[str]
    divisions: list[Division]
    classes: list[str]
    class_name: str | None  # of the one class that the scores are of
    rows: list[Standing]
    by_team: dict[int, dict[Standing, int]]  # not public: each row's team and submission
    published: list[PublishedResult]
    questions: list[Question]  # the public ones
    ground_truth: int | None
    by_sequence: bool  # whether the reader may see scores sequence by sequence
    is_preview: bool
    is_updating: bool  # the rules have changed, and no worker has rebuilt the entries yet

    @cached_property
    def submissions(self) -> dict[Standing, int]:
        """Each row's submission, which is not public."""
        return {row: number for own in self.by_team.values() for row, number in own.items()}

    def score(self, row: Standing) -> float:
        return row.scores[self.columns.ranked_by]

    def key(self, row: Standing) -> str:
        """Names a row in an address, and tells nothing of its submission."""
        return salted_hmac("entry", str(self.submissions[row]), algorithm="sha1").hexdigest()[:16]

    @property
    def published_metrics(self) -> list[str]:
        given = (name for one in self.published for name in sorted(one.scores))
        return list(dict.fromkeys([*self.columns.headline, *given]))

    @property
    def answer_columns(self) -> list[Question]:
        return [one for one in self.questions if one.column]

    @property
    def entries(self) -> list[Standing]:
        return [row for row in self.rows if row.rank]

    @property
    def references(self) -> list[Standing]:
        return [row for row in self.rows if not row.rank]

    @property
    def tables(self) -> list[Table]:
        """A table for each division, and one for any entries from before there were some."""
        tables = [Table(one, _of(one.slug, self.rows)) for one in self.divisions]
        undivided = _of(None, self.rows)
        return [Table(None, undivided), *tables] if undivided or not tables else tables


def _of(division: str | None, rows: list[Standing]) -> list[Standing]:
    return [row for row in rows if row.division == division]
