"""Forms for what belongs to a challenge besides its phases."""

from typing import Any

from django import forms

from evaluator import metrics
from evaluator.protocols import PROTOCOLS
from sischallenge.challenges.domain.changes import divisions
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.forms.merging import MergingForm
from sischallenge.challenges.models import Division, Download, Page, PublishedResult, Question
from sischallenge.challenges.setup.fields import ScoresField, metric_named


def value_of(form: forms.ModelForm[Any], name: str) -> Any:
    """A field's value, from the form or, where the admin shows it read-only, from the row."""
    return form.cleaned_data.get(name) or getattr(form.instance, name, None)


def require_distinct(form: forms.ModelForm[Any], name: str, **within: Any) -> None:
    """Bundles tell rows apart by this field."""
    siblings = type(form.instance).objects.filter(**within).exclude(pk=form.instance.pk)
    if siblings.filter(**{name: form.cleaned_data.get(name)}).exists():
        form.add_error(name, f"Another one already has this {name}.")


def require_same_challenge(form: forms.ModelForm[Any], name: str) -> None:
    phase, other = value_of(form, "phase"), form.cleaned_data.get(name)
    if phase and other and other.challenge_id != phase.challenge_id:
        form.add_error(name, "This belongs to another challenge than the phase.")


class SetupForm(MergingForm):
    refusal = ""  # why storing it was refused, when it is shown again

    def full_clean(self) -> None:
        super().full_clean()
        if self.refusal:
            self.add_error(None, self.refusal)

    def store(self) -> None:
        """Saves the row. Call it within `changes.applying`."""
        self.instance.save()


class SluggedForm(SetupForm):
    def clean(self) -> None:
        super().clean()
        require_distinct(self, "slug", challenge=value_of(self, "challenge"))


class DivisionForm(SluggedForm):
    class Meta:
        model = Division
        fields = ["challenge", "title", "slug"]

    def store(self) -> None:
        divisions.save(self.instance)


class PageForm(SluggedForm):
    class Meta:
        model = Page
        fields = ["challenge", "title", "slug", "body"]


class QuestionForm(SluggedForm):
    choices = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 4}), help_text="For a choice: one to a line."
    )

    class Meta:
        model = Question
        fields = [
            "challenge",
            "title",
            "slug",
            "about",
            "kind",
            "choices",
            "required",
            "public",
            "column",
        ]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.initial["choices"] = "\n".join(self.instance.choices)

    def clean_choices(self) -> list[str]:
        lines = map(str.strip, self.cleaned_data["choices"].splitlines())
        return list(dict.fromkeys(filter(None, lines)))

    def clean(self) -> None:
        super().clean()
        data, old = self.cleaned_data, self.instance
        if data.get("slug") == "affiliation":
            self.add_error("slug", "Every team is asked for its affiliation already.")
        if (data.get("kind") == Question.Kind.CHOICE) != bool(data.get("choices")):
            self.add_error("choices", "A choice needs choices, and no other kind has any.")
        if data.get("column") and not data.get("public"):
            self.add_error("column", "Only a public answer can be a column.")
        if old.pk and old.answers.exists():
            if data.get("public") and not old.public:
                self.add_error("public", "Teams have answered it for organizers only.")
            for name in ("about", "kind"):
                if data.get(name) not in (None, getattr(old, name)):
                    self.add_error(name, "It has answers. Add another question instead.")


class DownloadForm(SetupForm):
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
        require_distinct(self, "title", challenge=value_of(self, "challenge"))


class PublishedResultForm(SetupForm):
    scores = ScoresField(help_text="Any of the protocol's metrics, as in “HOTA: 0.62, IDF1: 0.83”.")
    url = forms.URLField(label="Link", required=False, assume_scheme="https")

    class Meta:
        model = PublishedResult
        fields = ["phase", "division", "name", "scores", "citation", "url"]

    def clean_scores(self) -> dict[str, float]:
        given: dict[str, float] = self.cleaned_data["scores"]
        phase = value_of(self, "phase")
        if not (truth := phase and ground_truth.newest(phase)):
            return given
        known = metrics.described(PROTOCOLS[truth.protocol].families)
        scores = {metric_named(name, known): value for name, value in given.items()}
        for name, value in scores.items():
            if not known[name].is_rate and (value < 0 or value % 1):
                raise forms.ValidationError(f"{name} is a count, and so a whole number.")
            if known[name].is_rate and not known[name].lowest <= value <= 1:
                raise forms.ValidationError(
                    f"Give {name} as a fraction, such as 0.62, and not percent."
                )
        return {
            name: value if known[name].is_rate else int(value) for name, value in scores.items()
        }

    def clean(self) -> None:
        super().clean()
        require_same_challenge(self, "division")
        require_distinct(
            self, "name", phase=value_of(self, "phase"), division=self.cleaned_data.get("division")
        )
