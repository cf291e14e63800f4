"""Forms for submissions and teams. The API validates with them too."""

from typing import Any, Self

from django import forms
from django.http import HttpRequest

from sischallenge.challenges.models import Challenge, Division, Submission
from sischallenge.challenges.stale_forms import MergingForm


class MethodForm(MergingForm):
    paper_url = forms.URLField(
        label="Link to the paper", required=False, max_length=200, assume_scheme="https"
    )
    code_url = forms.URLField(
        label="Link to the code", required=False, max_length=200, assume_scheme="https"
    )

    class Meta:
        model = Submission
        fields = ["method", "description", "paper_url", "code_url", "anonymous"]
        labels = {"method": "Method name", "anonymous": "Show it anonymously until the phase ends"}
        widgets = {"description": forms.Textarea({"rows": 3})}


class UploadForm(MethodForm):
    upload = forms.FileField(
        label="Results file",
        allow_empty_file=True,  # the evaluator has the better words for it
    )
    division = forms.ModelChoiceField(Division.objects.none(), to_field_name="slug")
    check_only = forms.BooleanField(required=False)
    field_order = ["upload", "division"]

    def __init__(self, challenge: Challenge, *arguments: Any) -> None:
        super().__init__(*arguments)
        if slugs := ", ".join(challenge.divisions.values_list("slug", flat=True)):
            division: Any = self.fields["division"]
            division.queryset = challenge.divisions.all()
            division.error_messages["invalid_choice"] = f"The division must be one of: {slugs}."
        else:
            del self.fields["division"]

    @classmethod
    def of(cls, request: HttpRequest, challenge: Challenge) -> Self:
        return cls(challenge, *([request.POST, request.FILES] if request.method == "POST" else []))


class ReferenceForm(UploadForm):
    name = forms.CharField(max_length=160, help_text="As the leaderboard is to show it.")
    field_order = ["name", "upload", "division"]

    def __init__(self, challenge: Challenge, *arguments: Any) -> None:
        super().__init__(challenge, *arguments)
        del self.fields["check_only"], self.fields["anonymous"]


class TermsForm(forms.Form):
    accept = forms.BooleanField(label="I accept the terms")

    def __init__(self, challenge: Challenge, data: Any) -> None:
        super().__init__(data)
        if not challenge.terms:
            del self.fields["accept"]


class TeamForm(TermsForm):
    name = forms.CharField(label="Team name", max_length=60)
    field_order = ["name"]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if not name.isprintable() or name.lower() == "anonymous":
            raise forms.ValidationError("Choose another name.")
        return name
