"""A person's own data: handing it over, and deleting it."""

from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count
from django.urls import reverse

from sischallenge.accounts.models import User
from sischallenge.challenges.domain import schedule, teams, visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge, Status, Submission, Team


def export(user: User) -> dict[str, Any]:
    """Details, scores and files are those that the site would show the person today."""
    score_view = cache(lambda phase: visibility.ScoreView(phase, user))
    visible = {one.pk: one for one in visibility.submissions(user).filter(author=user)}

    def outcome(number: int) -> dict[str, Any]:
        if not (submission := visible.get(number)):
            return {}
        return {
            **{name: getattr(submission, name) for name in visibility.METHOD_DETAILS},
            "file": settings.BASE_URL + reverse("submission_file", args=[number]),
            "scores": score_view(submission.phase).of(submission),
        }

    uploads = Submission.objects.filter(author=user).values(
        "id", "phase__challenge__slug", "phase__slug", "team__name", "division__slug", "file_name",
        "arrived_at", "status",
    )  # fmt: skip
    return {
        "account": User.objects.values("username", "email", "date_joined", "last_login").get(
            pk=user.pk
        ),
        "linked_accounts": list(user.socialaccount_set.values("provider", "uid", "extra_data")),  # type: ignore[attr-defined]
        "tokens": list(user.tokens.values("name", "created_at")),
        "teams": list(
            user.memberships.values("challenge__slug", "team__name", "accepted_terms_at", "left_at")
        ),
        "submissions": [{**upload, **outcome(upload["id"])} for upload in uploads],
    }


@transaction.atomic
def delete_account(user: User) -> None:
    """A team that never had another member goes too, unless it is on record."""
    alone = Challenge.objects.annotate(heads=Count("organizers")).filter(heads=1)
    if challenge := alone.filter(pk__in=user.organized.values("pk")).first():
        raise Refusal(f"You are the only organizer of {challenge}. Add another one first.")
    for membership in user.memberships.filter(left_at=None):
        teams.end_membership(membership)
    for team in {membership.team for membership in user.memberships.all()}:
        if not team.memberships.exclude(user=user).exists() and not _is_on_record(team):
            teams.delete(team)
        elif team.name == user.username:
            teams.rename(team, f"Team {team.pk} of {team.challenge.slug}")
    user.delete()


def _is_on_record(team: Team) -> bool:
    """A final ranking and a disqualification outlive an account."""
    entered = team.challenge.phases.filter(
        submissions__team=team, submissions__status=Status.SCORED
    )
    return bool(team.disqualification) or any(map(schedule.has_ended, entered.distinct()))
