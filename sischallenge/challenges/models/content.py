"""What organizers write and publish."""

from django.core.validators import URLValidator
from django.db import models
from django.urls import reverse

from sischallenge.challenges.models.challenge import Challenge, Division, Phase
from sischallenge.challenges.models.files import stored_path

WEB_ADDRESS = URLValidator(["http", "https"])


class Page(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="pages")
    title = models.CharField(max_length=40, help_text="It becomes a tab.")
    slug = models.SlugField()
    body = models.TextField(help_text="Markdown.")

    class Meta:
        ordering = ["id"]
        unique_together = [("challenge", "slug")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("page", args=[self.challenge.slug, self.slug])


class Download(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="downloads")
    title = models.CharField(max_length=200)
    file = models.FileField(upload_to=stored_path, max_length=200, blank=True)
    url = models.URLField("link", blank=True, validators=[WEB_ADDRESS], max_length=500)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return self.url or reverse("download", args=[self.challenge.slug, self.pk])


class Announcement(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    body = models.TextField(help_text="Markdown.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("news", args=[self.challenge.slug])


class PublishedResult(models.Model):
    """Figures from the literature, which were not scored here."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="published")
    division = models.ForeignKey(Division, models.SET_NULL, null=True, blank=True, related_name="+")
    name = models.CharField(max_length=160)
    scores = models.JSONField(default=dict)
    citation = models.CharField(max_length=500)
    url = models.URLField("link", blank=True, validators=[WEB_ADDRESS])

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class AuditEvent(models.Model):
    """Something that an organizer did. The name outlives the account."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="audit_log")
    actor = models.CharField(max_length=150)
    action = models.TextField()
    created_at = models.DateTimeField("time", auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return self.action
