"""Participants' forms. The API validates with them too."""

from django import forms

from sischallenge.challenges.models import Submission


class UploadForm(forms.ModelForm):  # type: ignore[type-arg]
    upload = forms.FileField(
        label="Results file",
        allow_empty_file=True,  # the evaluator has the better words for it
    )
    field_order = ["upload"]

    class Meta:
        model = Submission
        fields = ["method"]
        labels = {"method": "Method name"}
        help_texts = {"method": "Optional. It is shown on the leaderboard."}
