"""A leaderboard's charts. Each is drawn once for the same data."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from evaluator import metrics
from evaluator.diagnosis.charts import ACCENT, COLOURS, svg
from evaluator.errors import shown
from evaluator.protocols import PROTOCOLS
from sischallenge.challenges.domain.leaderboards.boards import Standing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAMED = 8
SIZE = 5.6, 3.6


@lru_cache(maxsize=32)
def one_against_another(
    rows: tuple[Standing, ...], protocol: str, divisions: tuple[tuple[str, str], ...]
) -> bytes:
    """The two metrics of the protocol's chart. `divisions` are slugs and titles."""
    names = (PROTOCOLS[protocol].columns.chart or ())[1:]
    meanings = metrics.described(PROTOCOLS[protocol].families)
    across, up = (f"{name}: {meanings[name].gloss}".removesuffix(": ") for name in names)

    def draw(axes: Axes) -> None:
        points = 100 * np.reshape([[row.scores[name] for name in names] for row in rows], (-1, 2))
        titles = {slug: shown(title, 30) for slug, title in divisions}
        for (slug, is_entry), members in _groups(rows).items():
            place = list(titles).index(slug) if slug in titles else 0
            label = ", ".join(
                filter(None, [titles.get(slug or ""), "" if is_entry else "reference"])
            )
            look: Any = {
                "marker": "os^Dv"[place % 5],
                "c": COLOURS[place % 3] if is_entry else "#8793a1",
            }
            axes.scatter(*points[members].T, **look, label=f" {label or 'Teams'}", zorder=3)
        if len(_groups(rows)) > 1:
            axes.legend(fontsize=8.5)
        named = [n for n, row in enumerate(rows) if n < NAMED or not row.rank]
        spread, placed = np.ptp(points, axis=0) + 1 if rows else 1, np.empty((0, 2))
        for n in named[: 2 * NAMED]:
            label = f"{rows[n].rank or 'Reference'}: {shown(rows[n].team, 18)}"
            for side in (1, -1):  # above its point, or below it, or with no room nowhere
                place = points[n] / spread + [0, 0.045 * side]
                if not (np.abs(placed - place) < [0.35, 0.06]).all(axis=1).any():
                    style: Any = {"textcoords": "offset points", "ha": "center", "va": "center"}
                    axes.annotate(label, points[n], (0, 9 * side), size=8.5, **style)
                    placed = np.vstack([placed, place])
                    break
        axes.margins(0.22, 0.15)
        axes.set(xlabel=across, ylabel=up)
        axes.grid()

    return svg(draw, *SIZE)


def _groups(rows: tuple[Standing, ...]) -> dict[tuple[str | None, bool], list[int]]:
    groups: dict[tuple[str | None, bool], list[int]] = {}
    for place, row in enumerate(rows):
        groups.setdefault((row.division, bool(row.rank)), []).append(place)
    return groups


@lru_cache(maxsize=32)
def records(steps: tuple[tuple[datetime, float], ...], metric: str) -> bytes:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    def draw(axes: Any) -> None:
        if steps:
            times, scores = [time for time, _ in steps], [100 * score for _, score in steps]
            margin = max((times[-1] - times[0]) / 12, timedelta(minutes=5))
            axes.step([*times, times[-1] + margin], [*scores, scores[-1]], ACCENT, where="post")
            axes.plot(times, scores, "o", color=ACCENT, markersize=4)
            axes.set_xlim(times[0] - margin, times[-1] + margin)
            ticks = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            axes.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
        axes.set(xlabel="Time (UTC)", ylabel=f"Best {metric} so far")
        axes.grid()

    return svg(draw, *SIZE)
