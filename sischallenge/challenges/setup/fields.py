"""Form fields for values that are easy to get wrong."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import yaml
from django import forms
from django.utils.dateparse import parse_datetime

from evaluator import InvalidInput
from evaluator.errors import shown
from evaluator.reports.conditions import parse_tags

ZONE_NAMES = {"utc": "+00:00", "gmt": "+00:00", "z": "+00:00", "aoe": "-12:00"}
NAMED_OFFSET = re.compile(r"(?i)\s*(?:utc|gmt)\s*([+-])(\d\d?):?(\d\d)?$")
EXAMPLE = "2025-05-23 23:59:59 AoE, 2025-02-07 00:00 UTC or 2025-02-07 09:00 UTC+9"


class ZonedTimeField(forms.CharField):
    """A time that must state its zone, so that a deadline is enforced as it was meant."""

    def __init__(self, **options: Any) -> None:
        hint = f"With its zone, as in {EXAMPLE}. {options.pop('help_text', '')}".strip()
        super().__init__(required=False, help_text=hint, **options)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        if not text:
            return None
        text = re.sub(r"(?i)\s*(utc|gmt|z|aoe)$", lambda name: ZONE_NAMES[name[1].lower()], text)
        text = NAMED_OFFSET.sub(lambda it: f"{it[1]}{it[2]:0>2}:{it[3] or '00'}", text).upper()
        try:
            time = parse_datetime(text)
            if time and time.tzinfo and 1 < time.astimezone(UTC).year < 9999:
                return time
        except ValueError, OverflowError:
            time = None
        cause = "has no time zone" if time and not time.tzinfo else "is not a date and time"
        raise forms.ValidationError(f"{value} {cause}. Write it as in {EXAMPLE}.")

    def prepare_value(self, value: Any) -> Any:
        return value.isoformat(" ") if isinstance(value, datetime) else value


class NamesField(forms.CharField):
    """A list, typed with commas."""

    def to_python(self, value: Any) -> Any:
        names = value if isinstance(value, list) else (value or "").split(",")
        return [name.strip() for name in names if name.strip()]

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value


class ScoresField(forms.CharField):
    """Numbers by name, typed as `HOTA: 0.62, IDF1: 0.83`."""

    def to_python(self, value: Any) -> Any:
        if isinstance(value, dict):
            pairs = list(value.items())
        else:
            parts = filter(str.strip, re.split(r"[,;\n]", value or ""))
            pairs = [[*re.split(r"[\s:=]+", part.strip(), maxsplit=1), ""][:2] for part in parts]  # type: ignore[misc]
        if len({name.casefold() for name, _ in pairs}) < len(pairs):
            raise forms.ValidationError("Give each metric once.")
        return {name: _number(name, text) for name, text in pairs}

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return ", ".join(f"{name}: {number}" for name, number in value.items())


def _number(name: str, text: object) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(str(text))):
            return number
    raise forms.ValidationError(f"{shown(name)} has no number. Write it as in HOTA: 0.62.")


def metric_named(name: str, known: Iterable[str]) -> str:
    """The metric's own spelling."""
    spellings = {one.casefold(): one for one in known}
    if name.casefold() not in spellings:
        raise forms.ValidationError(
            f"{shown(name)} is not one of: {', '.join(spellings.values())}."
        )
    return spellings[name.casefold()]


class TagsField(forms.CharField):
    """Lines of `sequence: tag, tag`."""

    widget = forms.Textarea({"rows": 4})

    def to_python(self, value: Any) -> Any:
        try:
            return value if isinstance(value, dict) else parse_tags(value or "")
        except InvalidInput as error:
            raise forms.ValidationError(error.problems) from None

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return yaml.safe_dump(value, default_flow_style=None, allow_unicode=True) if value else ""
