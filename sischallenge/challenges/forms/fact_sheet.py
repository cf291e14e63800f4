"""The answers about a team or a submission. The API validates with this form too."""

from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from sischallenge.challenges.domain.teams import fact_sheets
from sischallenge.challenges.forms.participants import LinesField, LinkField
from sischallenge.challenges.models import Question, Team
from sischallenge.challenges.models.content import WEB_ADDRESS

PDF_BYTES = 25 * 2**20
SPELLINGS = {"true": "yes", "false": "no", "y": "yes", "n": "no"}


class OptionField(forms.ChoiceField):
    def __init__(self, options: list[str]) -> None:
        super().__init__(choices=[("", "No answer yet"), *((one, one) for one in options)])
        self._options = {one.casefold(): one for one in options}
        self.error_messages["invalid_choice"] = f"Choose one of: {', '.join(options)}.".replace(
            "%", "%%"
        )

    def to_python(self, value: Any) -> Any:
        key = (text := str(value or "").strip()).casefold()
        return self._options.get(key) or self._options.get(SPELLINGS.get(key, ""), text)


class PdfField(forms.FileField):
    widget = forms.FileInput({"accept": ".pdf"})

    def to_python(self, data: Any) -> Any:
        file: UploadedFile[bytes] | None = super().to_python(data)  # type: ignore[assignment]
        if not file:
            return None
        if (file.size or 0) > PDF_BYTES:
            raise forms.ValidationError(f"The limit is {PDF_BYTES // 2**20} MiB.")
        if b"%PDF-" not in file.read(1024):
            raise forms.ValidationError("This file is not a PDF.")
        file.name = f"{PurePath(file.name or '').stem}.pdf"
        return file


class FactSheetForm(forms.Form):
    """It may be saved in part. Only what was changed is stored, so teammates can share the work."""

    def __init__(self, subject: fact_sheets.Subject, *sent: Any) -> None:
        super().__init__(*sent)
        self.label_suffix = ""
        self.subject, self.answers = subject, fact_sheets.answers(subject)
        self.questions = list(fact_sheets.questions(subject))
        self.initial = {slug: one.text for slug, one in self.answers.items()}
        if isinstance(subject, Team):
            own = Question(slug=fact_sheets.AFFILIATION, title="Affiliation", public=True)
            self.questions.insert(0, own)
            self.initial[own.slug] = subject.affiliation
        for one in self.questions:
            field = self.fields[one.slug] = _field(one, self.initial.get(one.slug, ""))
            field.label, field.required = one.title, False
            field.show_hidden_initial = f"initial-{one.slug}" in self.data or not self.is_bound
            field.show_hidden_initial &= one.kind != Question.Kind.PDF
            audience = "Public, unless you are anonymous." if one.public else "For organizers only."
            field.help_text = "Required. " * one.required + audience

    def save(self) -> None:
        sent = [name for name in self.changed_data if name in self.data or name in self.files]
        removed = self.data.getlist("_remove")  # type: ignore[attr-defined]
        sent += [one.slug for one in self.questions if one.kind == "pdf" and one.slug in removed]
        fact_sheets.save(self.subject, {name: self.cleaned_data[name] for name in sent})


def _field(question: Question, given: str) -> forms.Field:
    if question.slug == fact_sheets.AFFILIATION:
        return forms.CharField(max_length=200)
    if question.options:
        # An answer outlives its choice, or saving the form would remove it.
        return OptionField(list(dict.fromkeys([*question.options, *filter(None, [given])])))
    if question.kind == Question.Kind.PDF:
        return PdfField()
    if question.kind == Question.Kind.LINK:
        link = LinkField("")
        link.validators.append(WEB_ADDRESS)
        return link
    return LinesField(max_length=2000, widget=forms.Textarea({"rows": 3}))
