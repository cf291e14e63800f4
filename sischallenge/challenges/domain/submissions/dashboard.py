"""Figures for the organizers' dashboard."""

import re
from collections import Counter
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from sischallenge.challenges.domain.access.quota import COUNTED
from sischallenge.challenges.models import Challenge, Result, Status, Submission, Team

DAYS = 14
LATEST_REJECTIONS = 1000


def is_shared() -> Q:
    """Whether another team has entered the same content in the same challenge."""
    entered = COUNTED & Q(team__is_reference=False)
    twins = Submission.objects.filter(
        entered, digest=OuterRef("digest"), phase__challenge=OuterRef("phase__challenge")
    )
    return entered & Q(Exists(twins.exclude(team=OuterRef("team"))))


def has_failed() -> Q:
    """A failed re-scoring leaves the status as it was."""
    again = Result.objects.filter(
        status=Status.FAILED, ground_truth=F("submission__phase__next_ground_truth")
    )
    return Q(status=Status.FAILED) | Q(pk__in=again.values("submission"))


def overview(challenge: Challenge) -> dict[str, Any]:
    submissions = Submission.objects.filter(phase__challenge=challenge, rerun_of=None)
    pending = Q(status__in=(Status.QUEUED, Status.RUNNING))
    teams = challenge.teams.filter(is_reference=False, disbanded=False)
    return {
        "teams": teams.count(),
        "pending_teams": teams.filter(admission=Team.Admission.PENDING).count(),
        "participants": challenge.memberships.filter(left_at=None).count(),
        "shared": submissions.filter(is_shared()).count(),
        "failed": submissions.filter(has_failed()).count(),
        "days": _by_day(submissions.filter(check_only=False)),
        "rejections": _commonest_rejections(challenge),
        **submissions.aggregate(
            scored=Count("id", filter=Q(status=Status.SCORED)),
            waiting=Count("id", filter=pending),
            waiting_since=Min("arrived_at", filter=pending),
        ),
    }


def _by_day(submissions: QuerySet[Submission]) -> list[tuple[date, int]]:
    days = [timezone.now().date() - timedelta(days=ago) for ago in range(DAYS)]
    recent = submissions.filter(arrived_at__date__gte=days[-1]).order_by()
    counts = dict(recent.values_list(TruncDate("arrived_at")).annotate(Count("id")))
    return [(day, counts.get(day, 0)) for day in days]


def _commonest_rejections(challenge: Challenge) -> list[tuple[str, int]]:
    rejected = Result.objects.filter(submission__phase__challenge=challenge, status=Status.REJECTED)
    errors = rejected.order_by("-id").values_list("error", flat=True)[:LATEST_REJECTIONS]
    return Counter(map(_cause, errors)).most_common(5)


def _cause(error: str) -> str:
    """The first problem, without its place, its fix and its particulars."""
    if "wrong split" in error:
        return "no sequence belongs to the phase: the wrong split?"
    sentence = error.splitlines()[0].split(": ", 1)[-1].split(". ")[0].split(" at `")[0]
    return re.sub(r"\b\d+(,\d{3})*\b(?<!UTF-8)", "N", sentence)
