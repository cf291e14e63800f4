"""Form fields for values that are easy to get wrong."""

import re
from datetime import UTC, datetime
from typing import Any

import yaml
from django import forms
from django.utils.dateparse import parse_datetime

from evaluator import InvalidInput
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
        except (ValueError, OverflowError):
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
