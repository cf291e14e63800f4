"""A phase's entries become a leaderboard, which is cached until they change."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from evaluator.protocols import TRACKING
from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain.access import memberships, schedule, visibility
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.leaderboards.boards import ANONYMOUS, Leaderboard, Standing
from sischallenge.challenges.domain.refusals import NotFound
from sischallenge.challenges.models import Division, Phase

Standings = tuple[list[Standing], dict[int, dict[Standing, int]]]  # best first, and by team


def leaderboard(phase: Phase, division: str | None = None) -> Leaderboard:
    """The public leaderboard of a phase. Organizers see the same one."""
    entries.refresh(phase, basis := visibility.basis(phase))
    divisions = list(phase.challenge.divisions.all())
    version = phase.revision, phase.feedback, tuple(one.slug for one in divisions)
    standings = _stored_standings(phase, schedule.has_ended(phase), version)
    by_sequence = visibility.shows_sequences(phase.feedback)
    return _assemble(phase, standings, basis["show"], divisions, division, by_sequence)


def final_preview(phase: Phase, user: Reader, division: str | None = None) -> Leaderboard:
    """For organizers: the ranking as the reveal will show it."""
    if not visibility.organizes(user, phase.challenge):
        raise NotFound
    everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
    rows = entries.preview(phase, visibility.basis(phase) | {"show": everything})
    divisions = list(phase.challenge.divisions.all())
    return _assemble(phase, _standings(phase, rows, True), everything, divisions, division, True)


def own_entries(phase: Phase, user: Reader, board: Leaderboard) -> dict[Standing, int]:
    """The rows of the reader's team, with their submissions."""
    team = memberships.team_of(user, phase.challenge)
    return board.by_team.get(team.pk, {}) if team else {}


@lru_cache(maxsize=32)
def _stored_standings(phase: Phase, ended: bool, version: object) -> Standings:
    """`version` is all else that they depend on."""
    return _standings(phase, entries.stored(phase), ended)


def _standings(phase: Phase, rows: list[entries.Row], ended: bool) -> Standings:
    ranks: defaultdict[str | None, Iterator[int]] = defaultdict(lambda: count(1))
    standings: Standings = [], {}
    for row in rows:
        named = ended or not row.anonymous
        standing = Standing(
            rank=None if row.is_reference else next(ranks[row.division]),
            team=row.team if named else ANONYMOUS,
            division=row.division,
            submitted_at=row.arrived_at,
            scores=visibility.shown_scores(row.scores, phase.feedback),
            **{name: getattr(row, name) for name in visibility.METHOD_DETAILS if named},
        )
        standings[0].append(standing)
        standings[1].setdefault(row.team_id, {})[standing] = row.submission
    return standings


def _assemble(
    phase: Phase, standings: Standings, sequences: list[str],
    divisions: list[Division], only: str | None, by_sequence: bool,
) -> Leaderboard:  # fmt: skip
    """`only` is the slug of the one division to keep."""
    kept = [one for one in divisions if not only or one.slug == only]
    if only and not kept:
        raise NotFound
    truth, published = phase.ground_truth, phase.published.select_related("division")
    hidden = [name for name in truth.sequence_ids if name not in sequences] if truth else []
    return Leaderboard(
        protocol=truth.protocol if truth else None,
        revision=truth.revision if truth else None,
        columns=truth.columns if truth else TRACKING,
        final=schedule.is_final(phase) and not hidden,
        sequences=sequences,
        hidden=hidden,
        divisions=kept,
        rows=[row for row in standings[0] if not only or row.division == only],
        by_team=standings[1],
        published=[one for one in published if not only or one.division in (None, *kept)],
        ground_truth=phase.ground_truth_id,
        by_sequence=by_sequence,
    )
