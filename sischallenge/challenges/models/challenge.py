from urllib.parse import quote
from uuid import uuid4

import msgspec
from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse

from evaluator import metrics
from evaluator.formats import FORMATS
from evaluator.formats.format import Format, Instructions
from evaluator.manifest import Manifest
from evaluator.protocols import PROTOCOLS, TRACKING, Columns
from sischallenge.challenges.models.files import stored_path


def protocol_choices() -> list[tuple[str, str]]:
    return [("", "by the ground truth's format"), *((name, name) for name in PROTOCOLS)]


class Challenge(models.Model):
    slug = models.SlugField(unique=True, help_text="The challenge's name in addresses.")
    title = models.CharField(max_length=200)
    summary = models.CharField(max_length=300, blank=True, help_text="One or two sentences.")
    description = models.TextField(blank=True, help_text="Markdown, for the overview page.")
    contact = models.CharField(
        max_length=200, blank=True, help_text="An e-mail address or a link, shown on every page."
    )
    protocol = models.CharField(
        max_length=30,
        blank=True,
        choices=protocol_choices,
        help_text="Changing it scores every submission again.",
    )
    draft = models.BooleanField(default=False, help_text="Only organizers see a draft.")
    terms = models.TextField(blank=True, help_text="Markdown. Each participant must accept them.")
    approval = models.BooleanField(
        default=False, help_text="A new team may submit only once an organizer has admitted it."
    )
    max_team_size = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Empty: no limit."
    )
    organizers = models.ManyToManyField(
        settings.AUTH_USER_MODEL, blank=True, related_name="organized"
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    @property
    def contact_url(self) -> str:
        return self.contact if "://" in self.contact else f"mailto:{quote(self.contact, '@')}"


class Division(models.Model):
    """Has its own ranks and limits."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="divisions")
    title = models.CharField(max_length=100)
    slug = models.SlugField()

    class Meta:
        ordering = ["id"]
        unique_together = [("challenge", "slug")]

    def __str__(self) -> str:
        return self.title


class Phase(models.Model):
    class Feedback(models.TextChoices):
        RATES = "rates", "rates: the rates of each sequence"
        COMBINED = "combined", "combined: only the rates over all sequences"
        FULL = "full", "full: also the counts, and which classes a sequence holds"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="phases")
    slug = models.SlugField()
    title = models.CharField(max_length=200)
    opens = models.DateTimeField(null=True, blank=True)
    closes = models.DateTimeField(null=True, blank=True)
    reports_due = models.DateTimeField(null=True, blank=True)
    continues = models.OneToOneField(
        "self", models.SET_NULL, null=True, editable=False, related_name="benchmark"
    )
    utc_offset = models.SmallIntegerField(
        default=0, editable=False, help_text="In minutes: the zone that the deadline was stated in."
    )
    daily_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="Per team, division and UTC day. Empty: no limit."
    )
    total_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="Per team and division. Empty: no limit."
    )
    sequences = models.JSONField(default=list, blank=True)
    private_sequences = models.JSONField(default=list, blank=True)
    tags = models.JSONField(default=dict, blank=True)
    reveal = models.DateTimeField(null=True, blank=True)
    revealed = models.BooleanField(default=False, editable=False, help_text="Never undone.")
    public_labels = models.BooleanField(
        default=False,
        help_text="Anyone may download this phase's ground truth, and teams see their errors.",
    )
    feedback = models.CharField(
        max_length=10,
        choices=Feedback,
        default=Feedback.RATES,
        help_text="At every level, teams can work out from the rates how many masks and objects "
        "the labels hold. Only private sequences give nothing away.",
    )
    rank_by = models.CharField(
        max_length=30,
        blank=True,
        help_text="Any rate of the protocol, such as IDF1. Empty: the protocol's own.",
    )
    ground_truth = models.ForeignKey(
        "GroundTruth", models.SET_NULL, null=True, editable=False, related_name="+"
    )
    next_ground_truth = models.ForeignKey(
        "GroundTruth",
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="Takes over when every submission has been scored against it.",
    )
    ranked_on = models.JSONField(
        default=dict, editable=False, help_text="The basis that the entries were computed on."
    )
    checked_at = models.DateTimeField(
        null=True, editable=False, help_text="When a worker found that basis to hold. Empty: due."
    )
    revision = models.UUIDField(
        default=uuid4, editable=False, help_text="Changes with the entries."
    )
    resampled = models.UUIDField(
        null=True, editable=False, help_text="The last revision whose entries all have intervals."
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("challenge", "slug", name="one_phase_per_slug")]

    def __str__(self) -> str:
        return f"{self.challenge}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("leaderboard", args=[self.challenge.slug, self.slug])

    @property
    def columns(self) -> Columns:
        return self.columns_on(self.ground_truth)

    def columns_on(self, truth: GroundTruth | None) -> Columns:
        """Under a protocol that lacks the metric of `rank_by`, the protocol's own ranks."""
        if truth is None:
            return TRACKING
        rules = PROTOCOLS[truth.protocol]
        has_it = self.rank_by in metrics.rates(rules.families)
        return rules.columns.led_by(self.rank_by) if has_it else rules.columns


class GroundTruth(models.Model):
    """One version of a phase's labels, with the protocol that it is scored by."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="ground_truths")
    file = models.FileField(upload_to=stored_path, max_length=200)
    sha256 = models.CharField(max_length=64)
    protocol = models.CharField(max_length=30)
    revision = models.PositiveSmallIntegerField(
        default=1, help_text="Of the protocol. Every result on these labels has it."
    )
    manifest = models.JSONField(help_text="Public.")
    summary = models.JSONField(help_text="For organizers: tracks and masks by sequence.")
    private_until_replaced = models.JSONField(
        default=list, help_text="Ids that the phase no longer lists."
    )
    covers_file = models.BooleanField(help_text="Whether every sequence of the file is scored.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.sha256[:12]} ({self.protocol})"

    @property
    def facts(self) -> Manifest:
        return msgspec.convert(self.manifest, Manifest)

    @property
    def format(self) -> Format:
        return FORMATS[self.manifest["format"]]

    @property
    def instructions(self) -> Instructions:
        return self.format.instructions(self.facts)

    @property
    def is_outdated(self) -> bool:
        """Whether its results come from rules that this release no longer has."""
        return self.revision != PROTOCOLS[self.protocol].revision

    @property
    def fingerprints(self) -> dict[str, set[str]]:
        """Each sequence's fingerprints. Two sequences that share one are the same."""
        return {
            row["sequence"]: {row["fingerprint"], *row.get("twins", [])} for row in self.summary
        }

    @property
    def sequence_ids(self) -> list[str]:
        return [sequence["id"] for sequence in self.manifest["sequences"]]


class FirstMasks(models.Model):
    """Each object's first mask as a zip of PNGs, where the protocol gives those out."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="first_masks")
    file = models.FileField(upload_to=stored_path, max_length=200)

    def __str__(self) -> str:
        return f"First masks of {self.ground_truth}"


class Frames(models.Model):
    """Pictures of a phase's sequences for the viewer, as a zip of small JPEGs."""

    phase = models.OneToOneField(Phase, models.CASCADE, related_name="frames")
    file = models.FileField(upload_to=stored_path, max_length=200)
    sequences = models.JSONField()

    def __str__(self) -> str:
        return f"Frames of {self.phase}"
