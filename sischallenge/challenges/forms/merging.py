"""A form that was open while someone else changed its row."""

from typing import Any

from django import forms

from evaluator.errors import shown


class MergingForm(forms.ModelForm):  # type: ignore[type-arg]
    """Sends each field's first value back with it, and so keeps what others changed meanwhile.

    `conflicts` says what that was.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conflicts: list[str] = []
        for field in self.fields.values():
            field.show_hidden_initial = (
                bool(self.instance.pk) and not field.widget.needs_multipart_form
            )

    def full_clean(self) -> None:
        if self.is_bound and self.instance.pk:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            for bound in self:
                if bound.field.show_hidden_initial:
                    self._merge(bound)
        super().full_clean()

    def _merge(self, bound: forms.BoundField) -> None:
        data: Any = self.data
        if bound.html_initial_name not in data:  # no browser, so there is nothing to compare
            bound.field.show_hidden_initial = False
            return
        values = data[bound.html_initial_name], bound.field.prepare_value(bound.initial), bound.data
        if isinstance(bound.field, forms.BooleanField):
            values = tuple(map(bound.field.to_python, values))  # type: ignore[assignment]
        opened_with, theirs, mine = map(_text, values)
        data[bound.html_initial_name] = theirs
        if theirs in (opened_with, mine):
            return
        now = f"While this form was open, someone changed {bound.label} to {_quoted(theirs)}."
        if mine == opened_with:
            data[bound.html_name] = theirs
            self.conflicts.append(f"{now} That is kept.")
        else:
            self.conflicts.append(f"{now} Saving replaces it with {_quoted(mine)}.")


def _text(value: object) -> str:
    return "" if value is None else "\n".join(str(value).strip().splitlines())


def _quoted(text: str) -> str:
    return {"": "nothing", "True": "yes", "False": "no"}.get(text) or f"“{shown(text, 200)}”"
