"""The hue of each suit, from a few marked regions. Hues are degrees."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np
import scipy
from numpy.typing import ArrayLike

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.files.csv_tables import read_rows
from recordings.labelling.footage import Footage
from recordings.labelling.suits import Thresholds
from recordings.progress import warn

Place = Annotated[int, msgspec.Meta(ge=0)]
Length = Annotated[int, msgspec.Meta(ge=1)]

SAME_HUE = 3  # suits whose hues are closer count as one colour
REACH = 15  # from a region's commonest hue: what lies farther is taken for background


class Region(msgspec.Struct):
    frame: Place
    x: Place
    y: Place
    width: Length
    height: Length


@dataclass(frozen=True)
class Palette:
    hues: Array  # ascending, so that suit 1 comes first
    histogram: Array  # of all marked pixels, by degree

    def draw(self, path: Path, thresholds: Thresholds) -> None:
        from matplotlib import colormaps  # slow to import, and of the extra `report`
        from matplotlib.figure import Figure

        figure = Figure((6, 6), layout="constrained")
        axes = figure.add_subplot(projection="polar", title="Hues of the marked regions")
        seen = np.flatnonzero(self.histogram)  # each bar takes time, even an empty one
        degrees, heights = seen + 0.5, np.sqrt(self.histogram[seen] / self.histogram.max())
        axes.bar(np.radians(self.hues), 1.05, np.radians(2 * thresholds.hue), color="0.88")
        axes.bar(np.radians(degrees), heights, np.radians(1), color=colormaps["hsv"](degrees / 360))
        for number, hue in enumerate(self.hues, 1):
            axes.text(np.radians(hue), 1.18, f"{number}: {hue:.0f}°", ha="center", va="center")
        axes.set(ylim=(0, 1.35), yticks=[])
        figure.savefig(path, format="png")


def distance(first: ArrayLike, second: ArrayLike) -> Array:
    return np.asarray(abs((np.subtract(first, second) + 180) % 360 - 180))


def learn(footage: Footage, regions: Path, colours: int, thresholds: Thresholds) -> Palette:
    """The suits' hues. Regions are clustered, so neither size nor stray pixels matter."""
    marked = _marked_hues(footage, regions, thresholds)
    if len(marked) < colours:
        raise InvalidInput(f"{regions} marks {len(marked)} regions. Mark each of {colours} suits.")
    counts = [np.bincount(hues.astype(int) % 360, minlength=360) for hues in marked.values()]
    smooth = scipy.ndimage.gaussian_filter1d(np.array(counts, float), 2, mode="wrap")
    peaks = dict(zip(marked, smooth.argmax(axis=1) + 0.5, strict=True))
    own = [one[distance(one, peaks[line]) <= REACH] for line, one in marked.items()]
    means = np.array([scipy.stats.circmean(one, 360) for one in own])
    apart = distance(means[:, None], means)[np.triu_indices(len(means), 1)]
    suits = np.zeros(1)
    if len(apart):
        tree = scipy.cluster.hierarchy.linkage(apart, "average")
        suits = scipy.cluster.hierarchy.cut_tree(tree, colours)[:, 0]
    centres = [scipy.stats.circmean(means[suits == suit], 360) for suit in range(colours)]
    hues = np.sort(np.round(centres, 2) % 360)
    if colours > 1 and (close := distance(hues, np.roll(hues, 1)) < SAME_HUE).any():
        raise InvalidInput(
            f"{regions} shows fewer than {colours} colours: two would have the hue "
            f"{hues[close][0]:.0f}°. Mark a region on each suit."
        )
    for line, mean in zip(marked, means, strict=True):
        if distance(mean, hues).min() > thresholds.hue:
            place = f"{regions}, line {line}"
            warn(f"{place}: its hue of {mean:.0f}° fits no suit. Are there more colours?")
    return Palette(hues, np.sum(counts, axis=0))


def _marked_hues(footage: Footage, path: Path, thresholds: Thresholds) -> dict[int, Array]:
    """By line: the hues of each region's pixels that are colourful and bright enough."""
    regions, (height, width) = read_rows(path, Region), footage.size
    for line, one in regions.items():
        if one.frame >= len(footage) or one.x + one.width > width or one.y + one.height > height:
            raise InvalidInput(
                f"{path}, line {line}: the region lies outside the frames, which are "
                f"{width}x{height} and count from 0 to {len(footage) - 1}."
            )
    frames, marked = sorted({one.frame for one in regions.values()}), {}
    for frame, image in zip(frames, footage.map(lambda image: image, frames), strict=True):
        for line, one in regions.items():
            if one.frame == frame:
                crop = image[one.y : one.y + one.height, one.x : one.x + one.width]
                hsv = cv2.cvtColor(crop / np.float32(255), cv2.COLOR_RGB2HSV)
                hue, saturation, value = cv2.split(hsv)
                kept = (saturation > thresholds.saturation / 100) & (value > thresholds.value / 100)
                if not kept.any():
                    raise InvalidInput(
                        f"{path}, line {line}: the region is too grey or too dark for a suit. "
                        "Move it, or lower the thresholds."
                    )
                marked[line] = hue[kept].astype(float)
    return marked
