import zlib
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse

from sischallenge.challenges.models.challenge import Division, GroundTruth, Phase
from sischallenge.challenges.models.content import WEB_ADDRESS
from sischallenge.challenges.models.files import stored_path
from sischallenge.challenges.models.team import Team


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    VALID = "valid"  # a check that passed
    REJECTED = "rejected"  # the file's fault
    FAILED = "failed"  # ours


class Submission(models.Model):
    """An upload, and its place in the queue."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="submissions")
    team = models.ForeignKey(
        Team, models.RESTRICT, null=True, related_name="submissions",
        help_text="Empty for the check of someone who has no team yet.",
    )  # fmt: skip
    first_team = models.ForeignKey(
        Team, models.SET_NULL, null=True, related_name="+",
        help_text="That which made it, if it was brought into another.",
    )  # fmt: skip
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="submissions"
    )
    method = models.CharField(max_length=100, blank=True)
    description = models.TextField(blank=True, max_length=2000)
    paper_url = models.URLField(blank=True, validators=[WEB_ADDRESS])
    code_url = models.URLField(blank=True, validators=[WEB_ADDRESS])
    division = models.ForeignKey(Division, models.RESTRICT, null=True, related_name="submissions")
    check_only = models.BooleanField(default=False)
    anonymous = models.BooleanField(default=False)  # the same for all of a team's in a phase
    chosen = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    removed = models.BooleanField("removed by organizers", default=False)
    verified = models.BooleanField(default=False)
    rerun_of = models.ForeignKey(
        "self", models.CASCADE, null=True, related_name="reruns",
        help_text="Marks the organizers' own run of its code, which has no team and no author.",
    )  # fmt: skip

    file = models.FileField(upload_to=stored_path, max_length=200)
    file_name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64, db_index=True)
    idempotency_key = models.CharField(max_length=200, blank=True)
    arrived_at = models.DateTimeField()

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    result = models.ForeignKey("Result", models.SET_NULL, null=True, related_name="+")

    priority = models.PositiveIntegerField(null=True, help_text="Lowest first. Empty: no work.")
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)

    is_repeat = False  # set on an earlier submission that is returned for a new upload

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(
                fields=["priority", "id"], condition=models.Q(priority__isnull=False), name="queue"
            ),
            models.Index(fields=["team", "phase", "arrived_at"], name="by_team"),
        ]

    def __str__(self) -> str:
        return f"{'Check' if self.check_only else 'Submission'} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)


class Result(models.Model):
    """The outcome against one ground truth, which knows its hash and protocol."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="results")
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="results")
    evaluator_version = models.CharField(max_length=30)
    status = models.CharField(max_length=10, choices=Status)
    totals = models.JSONField(
        default=dict, help_text="Combined scores, kept by a digest of the sequences they are over."
    )
    error = models.TextField(blank=True)
    warnings = models.JSONField(default=list)
    packed_tallies = models.BinaryField(
        default=b"", help_text="Sums for every sequence, private ones too: MessagePack, by zlib."
    )
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("submission", "ground_truth", name="one_result_per_truth")
        ]

    def __str__(self) -> str:
        return f"Result {self.pk}"

    @property
    def tallies(self) -> Any:
        return msgspec.msgpack.decode(zlib.decompress(self.packed_tallies))

    @tallies.setter
    def tallies(self, records: list[dict[str, Any]]) -> None:
        self.packed_tallies = zlib.compress(msgspec.msgpack.encode(records), 3)


class Resampling(models.Model):
    """A result's bootstrap. It is slow to compute, so workers do that for each entry."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    key = models.CharField(max_length=30, help_text="A digest of the sequences and the metric.")
    figures = models.JSONField()

    class Meta:
        unique_together = [("result", "key")]

    def __str__(self) -> str:
        return f"Resampling {self.pk}"


class Entry(models.Model):
    """A row of a leaderboard. Derived from submissions, and kept so that reading is quick."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="entries")
    team = models.ForeignKey(Team, models.CASCADE, related_name="entries")
    submission = models.OneToOneField(Submission, models.CASCADE, related_name="entry")
    scores = models.JSONField()

    def __str__(self) -> str:
        return f"Entry {self.pk}"
