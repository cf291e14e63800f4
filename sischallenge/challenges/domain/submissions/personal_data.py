"""A person's own data: handing it over, and deleting it."""

from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q
from django.urls import reverse

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.access import memberships, quota, visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submissions.feedback import ScoreView
from sischallenge.challenges.domain.teams import fact_sheets, teams
from sischallenge.challenges.models import Answer, Challenge, Submission


def export(user: User) -> dict[str, Any]:
    """Scores are those that the site would show today, also of teams that the person has left.

    Answers stay with the team, whose other members may have written them since.
    """
    score_view = cache(lambda phase: ScoreView(phase, user))
    still_own = set(visibility.own_submissions(user).values_list("pk", flat=True))

    def outcome(number: int) -> dict[str, Any]:
        submission = Submission.objects.select_related("phase", "result").get(pk=number)
        answers = fact_sheets.answers(submission) if number in still_own else {}
        return {
            **{name: getattr(submission, name) for name in visibility.METHOD_DETAILS},
            "file": settings.BASE_URL + reverse("submission_file", args=[number]),
            "answers": {slug: one.value for slug, one in answers.items()},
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
            user.memberships.values(
                "challenge__slug", "team__name", "team__affiliation", "accepted_terms_at", "left_at"
            )
        ),
        "answers_of_teams": {
            team.challenge.slug: {
                slug: one.value for slug, one in fact_sheets.answers(team).items()
            }
            for team in memberships.teams_of(user)
        },
        "submissions": [{**upload, **outcome(upload["id"])} for upload in uploads],
    }


@transaction.atomic
def delete_account(user: User) -> None:
    """Deletes a user, and any team that never had another member and is not on record."""
    alone = Challenge.objects.annotate(heads=Count("organizers")).filter(heads=1)
    if challenge := alone.filter(pk__in=user.organized.values("pk")).first():
        raise Refusal(f"You are the only organizer of {challenge}. Add another one first.")
    quota.remember(user)
    user.submissions.filter(team=None).delete()
    for membership in user.memberships.filter(left_at=None):
        teams.end_membership(membership)
    for team in {membership.team for membership in user.memberships.all()}:
        is_on_record = team.disqualification or teams.is_on_a_final_ranking(team)
        was_alone = not team.memberships.exclude(user=user).exists()
        if was_alone and not is_on_record:
            teams.delete(team)
            continue
        if was_alone:
            own = Answer.objects.filter(Q(team=team) | Q(submission__team=team))
            own.filter(question__public=False).delete()
        if teams.is_named_after(team, user):
            name = f"Team {team.pk} of {team.challenge.slug}"
            teams.rename(team, teams.free_name(team.challenge, name))
    user.delete()
