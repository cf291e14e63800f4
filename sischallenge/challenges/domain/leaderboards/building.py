"""A phase's entries become a leaderboard, which is cached until they change."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count

from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain.access import memberships, schedule, visibility
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.leaderboards.boards import ANONYMOUS, Leaderboard, Standing
from sischallenge.challenges.domain.refusals import NotFound
from sischallenge.challenges.models import Answer, Phase, Question

Standings = tuple[list[Standing], dict[int, dict[Standing, int]]]  # best first, and by team


def leaderboard(
    phase: Phase, division: str | None = None, class_name: str | None = None
) -> Leaderboard:
    """The public leaderboard of a phase, or of one of its classes. Organizers see the same one."""
    class_name, basis = _class_named(phase, class_name), visibility.basis(phase)
    standings: Standings = [], {}
    asked = _public_questions(phase)
    if visibility.may_still_show(phase.ranked_on, basis):
        slugs = tuple(one.slug for one in phase.challenge.divisions.all())
        version = phase.revision, phase.feedback, slugs, tuple((one.pk, one.slug) for one in asked)
        standings = _stored_standings(phase, schedule.has_ended(phase), class_name, version)
    board = _assemble(phase, standings, asked, basis["show"], division, class_name, False)
    if phase.ranked_on == basis:
        return board
    if phase.checked_at:  # as after new labels in another phase, which can share its sequences
        entries.mark_as_due(Phase.objects.filter(pk=phase.pk))
    sequences = phase.ranked_on["show"] if board.rows else board.sequences
    return replace(board, sequences=sequences, final=False, is_updating=True)


def final_preview(
    phase: Phase, user: Reader, division: str | None = None, class_name: str | None = None
) -> Leaderboard:
    """For organizers: the ranking as the reveal will show it."""
    if not visibility.organizes(user, phase.challenge):
        raise NotFound
    class_name = _class_named(phase, class_name)
    everything = phase.ground_truth.sequence_ids if phase.ground_truth else []
    basis = visibility.basis(phase) | {"show": everything}
    rows = entries.preview(phase, basis)
    rows = entries.in_class(rows, basis, class_name) if class_name else rows
    standings, asked = _standings(phase, rows, True), _public_questions(phase)
    return _assemble(phase, standings, asked, everything, division, class_name, True)


def own_entries(phase: Phase, user: Reader, board: Leaderboard) -> dict[Standing, int]:
    """The rows of the reader's team, with their submissions."""
    team = memberships.team_of(user, phase.challenge)
    return board.by_team.get(team.pk, {}) if team else {}


def _public_questions(phase: Phase) -> list[Question]:
    return list(phase.challenge.questions.filter(public=True))


def _public_answers(phase: Phase) -> defaultdict[tuple[int | None, int | None], dict[str, str]]:
    """By team and submission, of which one is None."""
    found = defaultdict[tuple[int | None, int | None], dict[str, str]](dict)
    answers = Answer.objects.filter(question__challenge=phase.challenge_id, question__public=True)
    for one in answers.select_related("question"):
        found[one.team_id, one.submission_id][one.question.slug] = one.value
    return found


def _classes(phase: Phase) -> list[str]:
    return list(phase.ground_truth.manifest["categories"].values()) if phase.ground_truth else []


def _class_named(phase: Phase, given: str | None) -> str | None:
    """The class's own spelling."""
    if not given or given in _classes(phase):
        return given or None
    for name in _classes(phase):
        if name.casefold() == given.casefold():
            return name
    raise NotFound


@lru_cache(maxsize=32)
def _stored_standings(
    phase: Phase, ended: bool, class_name: str | None, version: object
) -> Standings:
    """`version` is all else that they depend on."""
    rows = entries.stored(phase)
    rows = entries.in_class(rows, phase.ranked_on, class_name) if class_name and rows else rows
    return _standings(phase, rows, ended)


def _standings(phase: Phase, rows: list[entries.Row], ended: bool) -> Standings:
    ranks: defaultdict[str | None, Iterator[int]] = defaultdict(lambda: count(1))
    standings: Standings = [], {}
    answers = _public_answers(phase)
    for row in rows:
        named = ended or not row.anonymous
        details = {name: getattr(row, name) for name in (*visibility.METHOD_DETAILS, "affiliation")}
        details["answers"] = answers[row.team_id, None] | answers[None, row.submission]
        standing = Standing(
            rank=None if row.is_reference else next(ranks[row.division]),
            team=row.team if named else ANONYMOUS,
            division=row.division,
            submitted_at=row.arrived_at,
            scores=visibility.shown_scores(row.scores, phase.feedback),
            verified=ended and row.verified,
            **(details if named else {}),
        )
        standings[0].append(standing)
        standings[1].setdefault(row.team_id, {})[standing] = row.submission
    return standings


def _assemble(
    phase: Phase, standings: Standings, questions: list[Question], sequences: list[str],
    only: str | None, class_name: str | None, is_preview: bool,
) -> Leaderboard:  # fmt: skip
    """`only` is the slug of the one division to keep."""
    kept = [one for one in phase.challenge.divisions.all() if not only or one.slug == only]
    if only and not kept:
        raise NotFound
    truth, metric = phase.ground_truth, phase.columns.ranked_by
    published = [] if class_name else list(phase.published.select_related("division"))
    published.sort(key=lambda one: -one.scores.get(metric, -math.inf))
    hidden = [name for name in truth.sequence_ids if name not in sequences] if truth else []
    return Leaderboard(
        protocol=truth.protocol if truth else None,
        revision=truth.revision if truth else None,
        columns=phase.columns,
        final=schedule.is_final(phase) and not hidden,
        sequences=sequences,
        hidden=hidden,
        divisions=kept,
        classes=_classes(phase),
        class_name=class_name,
        rows=[row for row in standings[0] if not only or row.division == only],
        by_team=standings[1],
        published=[one for one in published if not only or one.division in (None, *kept)],
        questions=questions,
        ground_truth=phase.ground_truth_id,
        by_sequence=is_preview or visibility.shows_sequences(phase.feedback),
        is_preview=is_preview,
        is_updating=False,
    )
