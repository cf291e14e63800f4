import re
from datetime import datetime
from typing import Any

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from evaluator.protocols import Columns
from evaluator.reports.table import (
    format_gain,
    format_interval,
    format_published,
    format_ranks,
    format_score,
    rates_of,
)
from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.domain.leaderboards.boards import Standing
from sischallenge.challenges.domain.leaderboards.intervals import Certainty
from sischallenge.challenges.models import Phase

register = template.Library()

# With `html` off, tags stay text. The parser also refuses javascript: and the like in links.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])

register.filter("gain", format_gain)
register.filter("interval", format_interval)
register.filter("ranks", format_ranks)
register.filter("rates", rates_of)
register.filter("may_use_admin", visibility.may_use_admin)


@register.simple_tag
def site_name() -> str:
    return str(settings.SITE_NAME)


@register.filter
def markdown(text: str) -> Any:
    """The page has its own top heading, so the text's headings start one below."""
    tokens = MARKDOWN.parse(text)
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
    return mark_safe(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


@register.filter
def state(phase: Phase) -> str:
    return schedule.state(phase, timezone.now())


@register.filter
def as_stated(time: datetime, phase: Phase) -> str:
    return schedule.as_stated(time, phase.utc_offset)


@register.filter
def local(time: datetime) -> Any:
    """A time in UTC, which the page's script puts into the reader's own zone."""
    return format_html('<time datetime="{}">{}</time>', time.isoformat(), schedule.as_stated(time))


@register.filter
def cells(scores: dict[str, float], columns: Columns) -> list[tuple[str, str]]:
    names = columns.detailed or columns.main
    return [(name, format_score(scores[name])) for name in names if name in scores]


@register.filter
def with_code(message: str) -> Any:
    """The evaluator quotes names in backticks."""
    return mark_safe(re.sub(r"`([\w.-]+)`", r"<code>\1</code>", escape(message)))


@register.filter
def published(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else format_published(value)


@register.filter
def at(values: dict[str, Any], name: str) -> Any:
    return values.get(name)


@register.filter
def score(value: float | None) -> str:
    """A result lacks the metrics that its protocol gained later."""
    return "\N{EN DASH}" if value is None else format_score(value)


@register.simple_tag
def score_cells(
    entry: Standing, certainty: Certainty | None, metrics: list[str], order: str
) -> Any:
    """A row's cells of scores. A template's loop would double a long leaderboard's time."""
    cells, intervals = [], certainty.intervals if certainty else {}
    for place, name in enumerate(metrics):
        style, text = "wide muted" * (place > 2 and name != order), score(entry.scores.get(name))
        if name == order:
            text = f"<b>{text}</b>" + (
                f"<small>{format_interval(intervals[name])}</small>" if name in intervals else ""
            )
        cells.append(f'<td class="number {style}">{text}</td>')
    return mark_safe("".join(cells))
