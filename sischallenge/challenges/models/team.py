import secrets

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower

from sischallenge.challenges.models.challenge import Challenge, Division, Phase


def new_invitation() -> str:
    return secrets.token_urlsafe(18)


class Team(models.Model):
    class Admission(models.TextChoices):
        PENDING = "pending"
        ADMITTED = "admitted"
        DECLINED = "declined"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=160)
    affiliation = models.CharField(max_length=200, blank=True)
    invitation = models.CharField(max_length=40, unique=True, default=new_invitation)
    admission = models.CharField(max_length=10, choices=Admission, default=Admission.ADMITTED)
    disqualification = models.TextField(
        blank=True,
        help_text="A reason here takes the team off the leaderboards and stops its uploads. "
        "The team is told the reason. Clear it to reinstate the team.",
    )
    is_reference = models.BooleanField(default=False, help_text="A baseline: scored, and unranked.")
    disbanded = models.BooleanField(default=False, help_text="All have left, so its name is free.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                "challenge",
                Lower("name"),
                condition=models.Q(disbanded=False),
                name="one_team_per_name",
            )
        ]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    """Kept after leaving, because used quota follows the person."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="memberships")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    accepted_terms_at = models.DateTimeField(null=True)
    left_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                "challenge", "user", condition=models.Q(left_at=None), name="one_team_per_person"
            )
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class SpentUpload(models.Model):
    """An upload that counted against a deleted account. It goes when its phase has ended."""

    address = models.CharField(max_length=64, db_index=True, help_text="A keyed hash.")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="spent_uploads")
    division = models.ForeignKey(Division, models.CASCADE, null=True, related_name="+")
    number = models.PositiveBigIntegerField(help_text="The submission's, so that it counts once.")
    day = models.DateField()

    def __str__(self) -> str:
        return f"Spent upload {self.pk}"


class Grant(models.Model):
    """Extra submissions or time for one team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="grants")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="grants")
    extra_submissions = models.PositiveSmallIntegerField(
        default=0, help_text="Beyond both the daily and the total limit, in each division."
    )
    closes = models.DateTimeField("later deadline", null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.extra_submissions} extra for {self.team}" + " and a later deadline" * bool(
            self.closes
        )
