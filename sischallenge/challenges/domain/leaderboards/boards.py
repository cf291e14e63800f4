"""The shape of a leaderboard. What goes into it is for `visibility` to say."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec
from django.http import Http404
from django.utils.crypto import salted_hmac

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.models import Division, Phase, PublishedResult

ANONYMOUS = "Anonymous"


class Standing(msgspec.Struct, frozen=True, eq=False):
    """Public, to the last field."""

    rank: int | None  # within its division; None for a reference entry
    team: str
    division: str | None
    submitted_at: datetime
    scores: dict[str, float]
    method: str = ""
    description: str = ""
    paper_url: str = ""
    code_url: str = ""

    __hash__ = object.__hash__


class Standings(NamedTuple):
    rows: list[Standing]  # best first, over all divisions
    by_team: dict[int, dict[Standing, int]]  # not public: each row's team and submission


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
    final: bool
    sequences: list[str]
    hidden: list[str]
    divisions: list[Division]
    rows: list[Standing]
    by_team: dict[int, dict[Standing, int]]
    published: list[PublishedResult]
    ground_truth: int | None
    by_sequence: bool  # whether the reader may see scores sequence by sequence

    @cached_property
    def submissions(self) -> dict[Standing, int]:
        """Not public."""
        return {row: number for own in self.by_team.values() for row, number in own.items()}

    def key(self, row: Standing) -> str:
        """Names a row in an address, and tells nothing of its submission."""
        return salted_hmac("entry", str(self.submissions[row])).hexdigest()[:16]

    @property
    def entries(self) -> list[Standing]:
        return [row for row in self.rows if row.rank]

    @property
    def references(self) -> list[Standing]:
        return [row for row in self.rows if not row.rank]

    @property
    def tables(self) -> list[Table]:
        """One to a division, and one for entries from before the challenge had any."""
        tables = [Table(one, _of(one.slug, self.rows)) for one in self.divisions]
        undivided = _of(None, self.rows)
        return [Table(None, undivided), *tables] if undivided or not tables else tables


def assemble(
    phase: Phase,
    standings: Standings,
    sequences: list[str],
    divisions: Iterable[Division],
    only: str | None,
    by_sequence: bool,
) -> Leaderboard:
    """`only` is the slug of the one division to keep."""
    kept = [one for one in divisions if not only or one.slug == only]
    if only and not kept:
        raise Http404
    truth, published = phase.ground_truth, phase.published.select_related("division")
    hidden = [name for name in truth.sequence_ids if name not in sequences] if truth else []
    return Leaderboard(
        protocol=truth.protocol if truth else None,
        revision=truth.revision if truth else None,
        final=schedule.is_final(phase) and not hidden,
        sequences=sequences,
        hidden=hidden,
        divisions=kept,
        rows=_of(only, standings.rows) if only else standings.rows,
        by_team=standings.by_team,
        published=[one for one in published if not only or one.division in (None, *kept)],
        ground_truth=phase.ground_truth_id,
        by_sequence=by_sequence,
    )


def _of(division: str | None, rows: list[Standing]) -> list[Standing]:
    return [row for row in rows if row.division == division]
