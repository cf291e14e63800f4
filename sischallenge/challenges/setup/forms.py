from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any

from django import forms
from django.core.files import File
from django.db import models

import evaluator
from evaluator import metrics
from evaluator.protocols import PROTOCOLS
from evaluator.reports.conditions import checked_tags
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.scoring import frames, ground_truth
from sischallenge.challenges.models import Challenge, Phase
from sischallenge.challenges.models.content import WEB_ADDRESS
from sischallenge.challenges.setup.content_forms import SetupForm, SluggedForm, value_of
from sischallenge.challenges.setup.fields import NamesField, TagsField, ZonedTimeField, metric_named

TIMES = ("opens", "closes", "reports_due", "reveal")


def inspect_labels(file: File[Any], protocol: str, sequences: list[str]) -> ground_truth.Candidate:
    try:
        return ground_truth.inspect(file, protocol, sequences)
    except evaluator.InvalidInput as error:
        raise forms.ValidationError(error.problems) from None


def save_own_fields(form: forms.ModelForm[Any], *others: str) -> None:
    """Workers write other columns of the same row meanwhile."""
    row: models.Model = form.instance
    columns = {field.name for field in row._meta.concrete_fields} & {*form.fields, *others}
    row.save(update_fields=None if row._state.adding else columns)


class ChallengeForm(SetupForm):
    phases_with_new_labels: Collection[str] = ()

    class Meta:
        model = Challenge
        fields = [
            "title",
            "slug",
            "summary",
            "description",
            "contact",
            "protocol",
            "draft",
            "terms",
            "approval",
            "max_team_size",
        ]

    def clean_contact(self) -> str:
        contact: str = self.cleaned_data["contact"]
        is_address = "@" in contact and "/" not in contact
        link = forms.URLField(required=False, assume_scheme="https", validators=[WEB_ADDRESS])
        field = forms.EmailField() if is_address else link
        return str(field.clean(contact.removeprefix("mailto:")))

    def clean_protocol(self) -> str:
        protocol: str = self.cleaned_data["protocol"]
        self.candidates = {}
        if self.instance.pk and protocol != self.instance.protocol:
            for phase in self.instance.phases.exclude(slug__in=self.phases_with_new_labels):
                if truth := ground_truth.newest(phase):
                    self.candidates[phase] = inspect_labels(truth.file, protocol, phase.sequences)
        return protocol

    def store(self) -> None:
        save_own_fields(self)
        for phase, candidate in self.candidates.items():
            with candidate.file:
                ground_truth.replace(phase, candidate)


class PhaseForm(SluggedForm):
    opens = ZonedTimeField(help_text="Empty: open from the start.")
    closes = ZonedTimeField(help_text="Empty: open for good.")
    reports_due = ZonedTimeField(help_text="For reports and other answers. Empty: the deadline.")
    reveal = ZonedTimeField(
        help_text="When the private sequences are shown. Empty: when you choose, on the dashboard."
    )
    labels = forms.FileField(
        label="Ground truth",
        required=False,
        help_text="JSON (plain, gzipped or zipped), or a zip of MOTS text, PNG masks, boxes or "
        "event labels. Participants get it only if the labels are public. A new file scores every "
        "submission again.",
    )
    sequences = NamesField(
        required=False, help_text="Ids, with commas, to score only some of the file's. Empty: all."
    )
    private_sequences = NamesField(
        required=False, help_text="Ids, with commas. They are scored, but hidden from participants."
    )
    tags = TagsField(
        required=False,
        help_text="For scores by condition, as in “03: [low light, 5 animals]”, a line to a "
        "sequence. Participants see the tags of sequences that are not private.",
    )
    pictures = forms.FileField(
        label="Frames",
        required=False,
        help_text="For the viewer: a zip of SEQUENCE/NUMBER.jpg or .png. Empty: no change.",
    )

    class Meta:
        model = Phase
        fields = [
            "challenge", "title", "slug", "opens", "closes", "daily_limit", "total_limit",
            "sequences", "private_sequences", "reveal", "public_labels", "feedback", "tags",
            "rank_by", "reports_due",
        ]  # fmt: skip

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.candidate: ground_truth.Candidate | None = None
        self.was_revealed = schedule.is_revealed(self.instance)
        self.fields["labels"].required = self.instance.ground_truth_id is None
        for name in TIMES:
            if time := self.initial.get(name):
                self.initial[name] = schedule.in_zone(time, self.instance.utc_offset)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        opens, closes = data.get("opens"), data.get("closes")
        if opens and closes and closes <= opens:
            self.add_error("closes", "The deadline must come after the opening.")
        if closes and data.get("reports_due") and data["reports_due"] < closes:
            self.add_error("reports_due", "Reports cannot be due before the deadline.")
        if closes and data.get("reveal") and data["reveal"] < closes and not self.was_revealed:
            self.add_error("reveal", "The reveal cannot come before the deadline.")
        if data.get("public_labels") and data.get("private_sequences") and not self.was_revealed:
            self.add_error(
                "public_labels", "Labels with private sequences cannot be public before the reveal."
            )
        if stated := closes or opens:
            self.instance.utc_offset = stated.utcoffset() // timedelta(minutes=1)
        challenge = value_of(self, "challenge")
        if challenge is None:
            return
        labels, truth = data.get("labels"), ground_truth.newest(self.instance)
        if not labels and truth and "sequences" in self.changed_data:
            labels = truth.file
        try:
            if labels:
                self.candidate = inspect_labels(labels, challenge.protocol, data["sequences"])
        except forms.ValidationError as error:
            self.add_error("labels", error)
        else:
            self._check_against_the_labels()
            newest = self.candidate or truth
            if data.get("public_labels") and newest and not newest.covers_file:
                self.add_error("public_labels", "The file holds sequences beyond this phase's.")

    def _check_against_the_labels(self) -> None:
        if self.candidate:
            manifest = self.candidate.manifest
        elif truth := ground_truth.newest(self.instance):
            manifest = truth.facts
        else:
            return
        families = PROTOCOLS[manifest.protocol].families
        checks: dict[str, Callable[[Any], Any]] = {
            "private_sequences": lambda names: [one.id for one in manifest.only(names).sequences],
            "tags": lambda tags: checked_tags(tags, manifest),
            "rank_by": lambda name: metric_named(name, metrics.rates(families)),
            "pictures": lambda upload: frames.shrink(upload, manifest),
        }
        for name, check in checks.items():
            try:
                if value := self.cleaned_data.get(name):
                    self.cleaned_data[name] = check(value)
            except evaluator.InvalidInput as error:
                self.add_error(name, str(error))
            except forms.ValidationError as error:
                self.add_error(name, error)

    def store(self) -> None:
        save_own_fields(self, "utc_offset")
        if self.was_revealed:
            schedule.reveal(self.instance)
        if self.candidate:
            ground_truth.replace(
                self.instance, self.candidate, self.initial.get("private_sequences", [])
            )
        if self.cleaned_data["pictures"]:
            frames.replace(self.instance, *self.cleaned_data["pictures"])
