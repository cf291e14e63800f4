"""Forms for submissions and teams. The API validates with them too."""

from typing import Any

from django import forms
from django.http import HttpRequest

from sischallenge.challenges.forms.merging import MergingForm
from sischallenge.challenges.models import Challenge, Division, Submission


def form_data(request: HttpRequest) -> list[Any]:
    """The arguments that bind a form. Any POST does, even one with no fields."""
    return [request.POST, request.FILES] if request.method == "POST" else []


class LinkField(forms.URLField):
    """A link in a text box. A browser's own check refuses example.org, and unseen when folded."""

    widget = forms.TextInput({"inputmode": "url"})

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, max_length=200, assume_scheme="https")


class LinesField(forms.CharField):
    """A line break counts as one character, as the browser counted it."""

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class MethodForm(MergingForm):
    paper_url = LinkField("Link to the paper")
    code_url = LinkField("Link to the code")

    class Meta:
        model = Submission
        fields = ["method", "description", "paper_url", "code_url", "anonymous"]
        labels = {
            "method": "Method name",
            "anonymous": "Keep my team anonymous until the phase ends",
        }
        field_classes = {"description": LinesField}
        widgets = {"description": forms.Textarea({"rows": 3})}


class UploadForm(MethodForm):
    upload = forms.FileField(
        label="Results file",
        allow_empty_file=True,  # the evaluator has the better words for it
    )
    division = forms.ModelChoiceField(Division.objects.none(), to_field_name="slug")
    check_only = forms.BooleanField(required=False)
    field_order = ["upload", "division"]

    def __init__(self, challenge: Challenge, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["anonymous"].show_hidden_initial = True
        if slugs := ", ".join(one.slug for one in challenge.divisions.all()):
            division: Any = self.fields["division"]
            division.queryset = challenge.divisions.all()
            division.error_messages["invalid_choice"] = f"The division must be one of: {slugs}."
        else:
            del self.fields["division"]

    def details(self) -> dict[str, Any]:
        """An empty box that nobody cleared says nothing: a teammate may have ticked it since."""
        details = self.cleaned_data.copy()
        if not details["anonymous"] and self.data.get("initial-anonymous") != "True":
            del details["anonymous"]
        return details


class ReferenceForm(UploadForm):
    name = forms.CharField(max_length=160, help_text="As the leaderboard is to show it.")
    field_order = ["name", "upload", "division"]

    def __init__(self, challenge: Challenge, *arguments: Any) -> None:
        super().__init__(challenge, *arguments)
        del self.fields["check_only"], self.fields["anonymous"]


class TermsForm(forms.Form):
    accept = forms.BooleanField(label="I accept the terms")

    def __init__(self, challenge: Challenge, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not challenge.terms:
            del self.fields["accept"]


class NameForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=60)

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if not name.isprintable():
            raise forms.ValidationError("Choose another name.")
        return name


class TeamForm(TermsForm, NameForm):
    field_order = ["name"]
