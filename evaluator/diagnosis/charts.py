"""Charts as SVG, by Matplotlib."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evaluator.diagnosis.errors import switches
from evaluator.diagnosis.matches import NONE, Matches
from evaluator.errors import shown
from evaluator.metrics import ap
from evaluator.metrics.hota import THRESHOLDS
from evaluator.reports.report import Report
from evaluator.support.arrays import Array
from evaluator.support.colours import track_colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ACCENT = "#0b6e66"
COLOURS = ACCENT, "#1d4fa8", "#b45309"
MISSED = (168, 35, 27)
MOST_ROWS, MOST_COLUMNS = 150, 1500
STYLE = {
    "axes.edgecolor": "#8793a1",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": "#e6eaee",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sis",
    "text.parse_math": False,  # names come from users
}
_drawing = threading.Lock()  # Matplotlib's settings and fonts are shared by all threads


def svg(draw: Callable[[Axes], None], width: float, height: float, left: float = 0.7) -> bytes:
    """Lengths are inches. Fixed margins spare Matplotlib a second pass."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser has its own fonts
        figure = Figure((width, height))
        draw(figure.add_axes(_box(width, height, left)))
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()


def _box(width: float, height: float, left: float) -> tuple[float, float, float, float]:
    """The axes' left, bottom, width and height, as shares of the picture."""
    return left / width, 0.55 / height, (width - left - 0.2) / width, (height - 0.7) / height


def _lines(axes: Axes, across: Array, curves: dict[str, dict[str, Array]]) -> None:
    """By submission and name. A second submission is dashed, and of more, one name shows."""
    for place, (label, own) in enumerate(curves.items()):
        colours = COLOURS if len(curves) < 3 else [f"C{place}"]
        line = "--" if (place, len(curves)) == (1, 2) else "-"
        for name, colour in zip(own, colours, strict=False):
            text = f"{name}, {label}" if len(curves) > 1 else name
            axes.plot(across, 100 * own[name], line, color=colour, label=text)
    axes.grid()
    axes.legend(ncols=min(len(curves), 2))


def curves(reports: Mapping[str, Report]) -> bytes:
    """HOTA, DetA and AssA over the IoU threshold."""

    def draw(axes: Axes) -> None:
        _lines(axes, THRESHOLDS, {label: report.curves() for label, report in reports.items()})
        axes.set(xlabel="IoU threshold", ylabel="Percent", xlim=(0, 1), ylim=(0, 102))

    return svg(draw, 5.6, 3.3)


def precision_and_recall(reports: Mapping[str, Report]) -> bytes:
    """At three IoU thresholds."""

    def of(report: Report) -> dict[str, Array]:
        found = report.mean_over_classes(lambda own: ap.curves([one["ap"] for one in own]))
        return {f"IoU {ap.THRESHOLDS[level]:.2g}": found[level] for level in (0, 5, 8)}

    def draw(axes: Axes) -> None:
        _lines(axes, 100 * ap.RECALLS, {label: of(report) for label, report in reports.items()})
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 100), ylim=(0, 102))

    return svg(draw, 5.6, 3.3)


class _Row(NamedTuple):
    matches: Matches
    covering: Array
    switched: Array
    number: int
    name: int | str
    faults: int


class Timeline(NamedTuple):
    picture: bytes
    objects_left_out: int  # those with the fewest errors
    sequences: list[str]  # of each row
    frames: tuple[int, int]  # at the left edge and the right
    box: tuple[float, float, float, float]  # of the rows, as `_box` gives it


def timeline(matches: list[Matches]) -> Timeline:
    """A row for each object, coloured by its track."""
    rows = []
    for one in matches:
        names, covering, switched = one.truth.names(), one.covering, switches(one).masks
        faulty = np.append(np.flatnonzero(covering == NONE), switched)
        faults = np.bincount(one.truth.ids[faulty], minlength=len(names)).tolist()
        for number in np.unique(one.truth.ids).tolist():
            rows.append(_Row(one, covering, switched, number, names[number], faults[number]))
    worst = sorted(range(len(rows)), key=lambda n: -rows[n].faults)
    kept = [rows[n] for n in sorted(worst[:MOST_ROWS])]
    first = min((one.sequence.first_frame for one in matches), default=0)
    end = max([first + 1] + [int(one.truth.frames.max(initial=0)) + 1 for one in matches])
    columns = min(end - first, MOST_COLUMNS)
    picture = np.full((max(len(kept), 1), columns, 3), 255, np.uint8)
    labels, marks = [], []
    for row, (one, covering, switched, number, name, _) in enumerate(kept):
        own = one.truth.ids == number
        tracks, places = np.unique(covering[own], return_inverse=True)
        colours = np.array(
            [MISSED if track == NONE else track_colour(track) for track in tracks.tolist()]
        )
        cells = (one.truth.frames[own] - first) * columns // (end - first)
        picture[row, cells] = colours[places]
        picture[row, cells[covering[own] == NONE]] = MISSED  # also where frames share a column
        labels.append(f"{shown(one.sequence.id, 10)} · {shown(name, 8)}")
        marks += [(frame, row) for frame in one.truth.frames[switched[own[switched]]]]

    def draw(axes: Axes) -> None:
        extent = first, end, len(picture) - 0.5, -0.5
        axes.imshow(picture, aspect="auto", interpolation="none", extent=extent)
        axes.hlines(np.arange(len(kept)) + 0.5, first, end, "white", linewidth=2.5)
        axes.plot(*np.reshape(marks[:20_000], (-1, 2)).T, "|k", markersize=11, markeredgewidth=1.3)
        axes.set(xlabel="Frame", yticks=[], xlim=(first, end))
        for row, label in enumerate(labels):  # far quicker than ticks
            axes.text(first - (end - first) / 120, row, label, ha="right", va="center", size=9)

    size, sequences = (11, 0.7 + 0.2 * len(picture), 1.3), [row.matches.sequence.id for row in kept]
    return Timeline(svg(draw, *size), len(rows) - len(kept), sequences, (first, end), _box(*size))
