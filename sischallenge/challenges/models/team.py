from django.conf import settings
from django.db import models
from django.db.models.functions import Lower

from sischallenge.challenges.models.challenge import Challenge


class Team(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=160)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint("challenge", Lower("name"), name="one_team_per_name")
        ]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="memberships")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "user", name="one_team_per_person")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"
