"""Forms for what belongs to a challenge besides its phases."""

from typing import Any

from django import forms

from sischallenge.challenges.domain import ground_truth
from sischallenge.challenges.models import Division, Download, GroundTruth, Page, PublishedResult


def value_of(form: "forms.ModelForm[Any]", name: str) -> Any:
    """From the form or, where the admin shows it read-only, from the row."""
    return form.cleaned_data.get(name) or getattr(form.instance, name, None)


class SluggedForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        super().clean()
        siblings = type(self.instance).objects.filter(challenge=value_of(self, "challenge"))
        if (
            siblings.filter(slug=self.cleaned_data.get("slug"))
            .exclude(pk=self.instance.pk)
            .exists()
        ):
            self.add_error("slug", "The challenge already has one with this slug.")


class DivisionForm(SluggedForm):
    class Meta:
        model = Division
        fields = ["challenge", "title", "slug"]


class PageForm(SluggedForm):
    class Meta:
        model = Page
        fields = ["challenge", "title", "slug", "body"]


class DownloadForm(forms.ModelForm):  # type: ignore[type-arg]
    url = forms.URLField(
        label="Link", required=False, assume_scheme="https", help_text="For a file elsewhere."
    )

    class Meta:
        model = Download
        fields = ["challenge", "title", "file", "url"]
        widgets = {"file": forms.FileInput}
        help_texts = {"file": "Anyone can download it. Leave it empty to keep the present one."}

    def clean(self) -> None:
        super().clean()
        upload = self.files.get(self.add_prefix("file"))
        if self.cleaned_data.get("url"):
            if upload:
                self.add_error("url", "Give either a file or a link.")
        elif not self.cleaned_data.get("file"):
            self.add_error("file", "Give either a file or a link.")
        truths = GroundTruth.objects.filter(phase__challenge=value_of(self, "challenge"))
        if upload and truths.filter(sha256=ground_truth.sha256(upload)).exists():
            self.add_error(
                "file", "This is a phase's ground truth. Publish it with the phase's public labels."
            )


class PublishedResultForm(forms.ModelForm):  # type: ignore[type-arg]
    url = forms.URLField(label="Link", required=False, assume_scheme="https")

    class Meta:
        model = PublishedResult
        fields = ["phase", "division", "name", "hota", "mota", "idf1", "citation", "url"]

    def clean(self) -> None:
        super().clean()
        require_same_challenge(self, "division")


def require_same_challenge(form: forms.BaseForm, name: str) -> None:
    phase = form.cleaned_data.get("phase") or getattr(
        getattr(form, "instance", None), "phase", None
    )
    other = form.cleaned_data.get(name)
    if phase and other and other.challenge_id != phase.challenge_id:
        form.add_error(name, "This belongs to another challenge than the phase.")
