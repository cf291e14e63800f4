from typing import Any

from django.db import migrations
from django.db.models import Q


def settle(apps: Any, _: Any) -> None:
    """Anonymity now holds for a team's whole phase, and an empty team frees its name."""
    submissions = apps.get_model("challenges", "Submission").objects
    for team, phase in set(submissions.filter(anonymous=True).values_list("team", "phase")):
        submissions.filter(team=team, phase=phase).update(anonymous=True)

    teams = apps.get_model("challenges", "Team").objects
    memberships = apps.get_model("challenges", "Membership").objects
    once_had_members = teams.filter(pk__in=memberships.values("team"))
    with_members = memberships.filter(left_at=None).values("team")
    once_had_members.exclude(pk__in=with_members).update(disbanded=True)
    scored = submissions.filter(status="scored").values("team")
    is_address = Q(name__in=memberships.values("user__username"), name__contains="@")
    for team in teams.filter(Q(name__iexact="anonymous") | is_address & ~Q(pk__in=scored)):
        team.name = f"Team {team.pk} of {team.challenge.slug}"
        team.save()

    # A leaderboard now also rests on the metric that ranks, so the next read rebuilds it.
    apps.get_model("challenges", "Phase").objects.update(ranked_on={})


class Migration(migrations.Migration):
    dependencies = [("challenges", "0004_revisions_and_teams")]
    operations = [migrations.RunPython(settle, migrations.RunPython.noop)]
