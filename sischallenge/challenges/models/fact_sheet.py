"""What a challenge asks of teams and submissions, and what they answer."""

from django.db import models
from django.urls import reverse

from sischallenge.challenges.models.challenge import Challenge
from sischallenge.challenges.models.files import stored_path
from sischallenge.challenges.models.submission import Submission
from sischallenge.challenges.models.team import Team


class Question(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text"
        CHOICE = "choice"
        YES_NO = "yes_no", "Yes or no"
        LINK = "link"
        PDF = "pdf", "PDF"

    class About(models.TextChoices):
        TEAM = "team"
        SUBMISSION = "submission"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="questions")
    title = models.CharField(max_length=200, help_text="As in “Extra training data?”.")
    slug = models.SlugField()
    about = models.CharField(max_length=10, choices=About, default=About.SUBMISSION)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEXT)
    choices = models.JSONField(default=list, blank=True)
    required = models.BooleanField(
        default=False, help_text="A team with an entry owes the answer. It can upload without it."
    )
    public = models.BooleanField(default=False, help_text="Otherwise it is for organizers only.")
    column = models.BooleanField(
        default=False, help_text="On leaderboards, where a choice, or yes or no, is also a filter."
    )

    class Meta:
        ordering = ["id"]
        unique_together = [("challenge", "slug")]

    def __str__(self) -> str:
        return self.title

    @property
    def options(self) -> list[str]:
        return ["yes", "no"] if self.kind == self.Kind.YES_NO else list(self.choices)

    @property
    def filters(self) -> list[tuple[str, str]]:
        """Each option, with its name in a leaderboard's address."""
        return [(option, f"{self.slug}:{option}") for option in self.options]


class Answer(models.Model):
    """Of a team or of a submission, as its question says."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="answers")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="answers")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="answers")
    text = models.TextField(blank=True)
    file = models.FileField(upload_to=stored_path, max_length=200, blank=True)

    class Meta:
        unique_together = [("question", "team"), ("question", "submission")]

    def __str__(self) -> str:
        return f"Answer {self.pk}"

    @property
    def value(self) -> str:
        """Its text, or the address of its file."""
        return reverse("answer_file", args=[self.pk]) if self.file else self.text
