"""J and F: Perazzi et al., "A Benchmark Dataset and Evaluation Methodology for Video Object
Segmentation".

A tally has a row for each object: its id, and its metrics.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evaluator.geometry.boundaries import boundaries_of, count_near
from evaluator.geometry.overlaps import Overlaps
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import id_key
from evaluator.metrics.family import Family, Metric, share
from evaluator.metrics.matching import match_table
from evaluator.support.arrays import Array

TOLERANCE = 0.008  # of the frame's diagonal
THRESHOLD = 0.5
NONE = -1
METRICS = {
    "J&F": Metric("The mean of J and F."),
    "J": Metric("The IoU of an object's mask, averaged over its frames and then over objects."),
    "F": Metric("How closely the outlines agree, averaged as J is."),
    "J-Recall": Metric("The share of an object's frames in which J is above 0.5."),
    "F-Recall": Metric("The same for F."),
    "J-Decay": Metric("How far J falls from the first quarter to the last.", True, False, -1.0),
    "F-Decay": Metric("The same for F.", True, False, -1.0),
}


class Course(NamedTuple):
    """One object over its scored frames."""

    object: int
    track: int  # or NONE
    first_frame: int
    j: Array
    f: Array

    def scores(self) -> list[float]:
        sides = np.array([self.j, self.f])
        edges = np.round(np.linspace(1, len(self.j), 5) + 1e-10).astype(int) - 1
        decays = sides[:, : edges[1] + 1].mean(axis=1) - sides[:, edges[3] :].mean(axis=1)
        means = sides.mean(axis=1)
        return [means.mean(), *means, *(sides > THRESHOLD).mean(axis=1), *decays]


def by_given_ids(overlaps: Overlaps) -> list[Course]:
    """Each object is scored against the track of its id, from the frame after its first."""
    truth, predicted = overlaps.truth, overlaps.predicted
    objects = {id_key(name): number for number, name in enumerate(truth.given_ids)}
    follows = np.array([objects.get(id_key(name), NONE) for name in predicted.given_ids], int)
    stride = len(truth.given_ids) + 1
    keys = truth.frames * stride + truth.ids, predicted.frames * stride + follows[predicted.ids]
    measures, courses = _Measures(overlaps, *keys), []
    tracks = dict(zip(follows[predicted.ids].tolist(), predicted.ids.tolist(), strict=True))
    firsts = truth.first_masks()
    for number, first in sorted(zip(truth.ids[firsts], truth.frames[firsts] + 1, strict=True)):
        if first in truth.scored_frames:
            track, skipped = tracks.get(number, NONE), first - truth.scored_frames.start
            j, f = (one[0, skipped:] for one in measures.of(number, [track]))
            courses.append(Course(int(number), track, int(first), j, f))
    return courses


def by_best_matches(overlaps: Overlaps) -> list[Course]:
    """Objects and tracks are matched for the highest total. An id that is skipped is a track."""
    truth, predicted = overlaps.truth, overlaps.predicted
    objects = np.unique(truth.ids).tolist()
    used = {int(id_key(predicted.given_ids[n])): n for n in np.unique(predicted.ids).tolist()}
    tracks = [used.get(number + 1, NONE) for number in range(max([len(objects), *used]))]
    measures = _Measures(overlaps, truth.frames, predicted.frames)
    means = np.zeros((len(tracks), len(objects)))
    for place, number in enumerate(objects):
        j, f = measures.of(number, tracks)
        means[:, place] = (j.mean(axis=1) + f.mean(axis=1)) / 2
    rows, courses = match_table(means), []
    spare = (row for row in range(len(tracks)) if row not in rows.values())  # each scores 0
    for place, number in enumerate(objects):
        track = tracks[rows[place] if place in rows else next(spare)]
        [j], [f] = measures.of(number, [track])
        courses.append(Course(number, track, truth.scored_frames.start, j, f))
    return courses


class _Measures:
    """J and F between masks. Only those with equal keys have their boundaries compared."""

    def __init__(self, overlaps: Overlaps, true_keys: Array, predicted_keys: Array) -> None:
        self.sides = truth, predicted = overlaps.truth, overlaps.predicted
        true, given = boundaries_of(truth), boundaries_of(predicted)
        radius = math.ceil(TOLERANCE * np.linalg.norm(truth.size))
        pairs = _with_equal_keys(true_keys, predicted_keys)
        boxes = truth.boxes[pairs[0]], predicted.boxes[pairs[1]]
        gaps = np.maximum(*boxes)[:, :2] - np.minimum(*boxes)[:, 2:]
        pairs = pairs.compress((gaps <= radius).all(axis=1), axis=1)
        recall = share(count_near(true, given, pairs, truth.size, radius), true.lengths[pairs[0]])
        near = count_near(given, true, pairs[::-1], truth.size, radius)
        precision = share(near, given.lengths[pairs[1]])
        self.j = self._lookup(overlaps.truth_masks, overlaps.predicted_masks, overlaps.iou)
        self.f = self._lookup(pairs[0], pairs[1], share(2 * precision * recall, precision + recall))
        # An absent mask has the number -1, and so gets the entry that is appended.
        self.are_blank = [
            (np.append(side.areas == 0, True), np.append(found.lengths == 0, True))
            for side, found in ((truth, true), (predicted, given))
        ]

    def of(self, number: int, tracks: list[int]) -> tuple[Array, Array]:
        """An object's J and F with each of these tracks, in each scored frame."""
        true, given = _masks(self.sides[0], [number]), _masks(self.sides[1], tracks)
        j, f = (
            np.where(one[true] & other[given], 1.0, look_up(true, given))
            for look_up, one, other in zip((self.j, self.f), *self.are_blank, strict=True)
        )
        return j, f

    def _lookup(self, trues: Array, givens: Array, values: Array) -> Callable[..., Array]:
        """For pairs in order. Any other has 0."""
        stride = len(self.sides[1]) + 1
        keys, values = np.append(trues * stride + givens, 2**62), np.append(values, 0.0)

        def look_up(true: Array, given: Array) -> Array:
            places = keys.searchsorted(wanted := true * stride + given)
            return np.where(keys[places] == wanted, values[places], 0.0)

        return look_up


def _with_equal_keys(ones: Array, others: Array) -> Array:
    order = others.argsort(kind="stable")
    begins, ends = (others[order].searchsorted(ones, side) for side in ("left", "right"))
    firsts = np.repeat(np.arange(len(ones)), ends - begins)
    places = np.arange(len(firsts)) - firsts.searchsorted(firsts) + begins[firsts]
    return np.array([firsts, order[places]])


def _masks(tracks: Tracks, numbers: list[int]) -> Array:
    """For each of these tracks and each scored frame: its mask, or NONE."""
    table = np.full((len(numbers), len(tracks.scored_frames)), NONE)
    for row, number in zip(table, numbers, strict=True):
        own = np.flatnonzero(tracks.ids == number)
        row[tracks.frames[own] - tracks.scored_frames.start] = own
    return table


class MeanOfObjects(Family):
    def scores(self, tallies: list[Array]) -> dict[str, float]:
        means = self.weighted(tallies, np.ones((1, len(tallies))))
        return {name: float(value) for name, [value] in means.items()}

    def each(self, tallies: list[Array]) -> list[dict[str, float]]:
        return [self.scores([one]) for one in tallies]

    def weighted(self, tallies: list[Array], weights: Array) -> dict[str, Array]:
        sums = np.reshape([_rows(one)[:, 1:].sum(axis=0) for one in tallies], (-1, len(METRICS)))
        counts = weights @ np.array([len(one) for one in tallies], float)
        return dict(zip(METRICS, share((weights @ sums).T, counts), strict=True))

    def by_object(self, tally: Array) -> dict[str, dict[str, float]]:
        rows = _rows(tally).tolist()
        return {str(int(name)): dict(zip(METRICS, row, strict=True)) for name, *row in rows}


def _rows(tally: Array) -> Array:
    return tally.reshape(-1, 1 + len(METRICS))


def _family(find: Callable[[Overlaps], list[Course]]) -> Family:
    def tally(overlaps: Overlaps) -> Array:
        names = overlaps.truth.given_ids
        return np.array([[names[one.object], *one.scores()] for one in find(overlaps)], float)

    return MeanOfObjects(METRICS, tally)


GIVEN, MATCHED = _family(by_given_ids), _family(by_best_matches)
