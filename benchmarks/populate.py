"""Fills a site quickly. Run as a script, with the site's environment: `TEAMS SUBMISSIONS_EACH`.

Prints a token for each new team. Their submissions are simulated: copies of the first scored one.
"""

import os
import sys

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "sischallenge.settings"
django.setup()

from django.db import transaction  # noqa: E402
from django.db.models import OuterRef, Subquery  # noqa: E402

from sischallenge.accounts.models import User  # noqa: E402
from sischallenge.accounts.tokens import create_token  # noqa: E402
from sischallenge.challenges.domain.teams import teams  # noqa: E402
from sischallenge.challenges.models import Challenge, Phase, Result, Submission  # noqa: E402


@transaction.atomic
def populate(team_count: int, submissions_each: int) -> None:
    challenge, random = Challenge.objects.get(), np.random.default_rng(0)
    metric = challenge.phases.all()[0].columns.ranked_by
    first = User.objects.count()
    for number in range(first, first + team_count):
        user = User.objects.create(username=f"simulated-{number}")
        team = teams.team_of_one(user, challenge)
        print(create_token(user, "benchmark"))
        if submissions_each:
            submission, result = Submission.objects.values().last(), Result.objects.values().first()
            assert submission and result
            copies = Submission.objects.bulk_create(
                Submission(**{**submission, "id": None, "team_id": team.pk, "result_id": None})
                for _ in range(submissions_each)
            )
            Result.objects.bulk_create(
                Result(
                    **{
                        **result,
                        "id": None,
                        "submission_id": copy.pk,
                        "totals": {
                            key: scores | {metric: random.random()} if metric in scores else scores
                            for key, scores in result["totals"].items()
                        },
                    }
                )
                for copy in copies
            )
    own_result = Result.objects.filter(submission=OuterRef("pk")).values("pk")
    Submission.objects.filter(result=None).update(result=Subquery(own_result))
    Phase.objects.update(ranked_on={}, checked_at=None)


populate(int(sys.argv[1]), int(sys.argv[2]))
