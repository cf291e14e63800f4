"""One sequence under J and F: each object's course, and the frames in which it is lost."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from evaluator.diagnosis.errors import Error, Name, spans
from evaluator.geometry.overlaps import Overlaps, find_overlaps
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Sequence
from evaluator.metrics import jf
from evaluator.protocols import Protocol
from evaluator.support.arrays import Array

MOST_POINTS = 200  # of a curve


class Curves(msgspec.Struct, frozen=True):
    """An object's J and F over time, as whole percent."""

    sequence: str
    truth_id: Name
    track_id: Name | None
    scores: dict[str, float]
    worst_frame: int
    j: list[int]
    f: list[int]


@dataclass(frozen=True)
class ObjectMatches:
    sequence: Sequence
    truth: Tracks
    predicted: Tracks
    overlaps: Overlaps
    courses: list[jf.Course]
    is_missed: Array  # for each true mask: whether J is 0.5 or less
    is_false: Array  # the same for each mask of an object's track

    @staticmethod
    def find(
        rules: Protocol, sequence: Sequence, truth: Tracks, predicted: Tracks
    ) -> ObjectMatches:
        overlaps = find_overlaps(truth, predicted)
        courses = (jf.by_given_ids if rules.gives_first_masks else jf.by_best_matches)(overlaps)
        missed, false = np.zeros(len(truth), bool), np.zeros(len(predicted), bool)
        for one in courses:
            lost = one.first_frame + np.flatnonzero(one.j <= jf.THRESHOLD)
            missed |= (truth.ids == one.object) & np.isin(truth.frames, lost)
            false |= (predicted.ids == one.track) & np.isin(predicted.frames, lost)
        return ObjectMatches(sequence, truth, predicted, overlaps, courses, missed, false)

    def errors(self, weight: float) -> Iterator[Error]:
        """`weight` is one object's part in the score."""
        objects, tracks, name = self.truth.names(), self.predicted.names(), self.sequence.id

        def cost(course: jf.Course, first: int, last: int) -> float:
            frames = slice(first - course.first_frame, last + 1 - course.first_frame)
            return weight * float((1 - (course.j + course.f)[frames] / 2).sum()) / len(course.j)

        by_object = {one.object: one for one in self.courses}
        by_track = {one.track: one for one in self.courses}
        for number, first, last in spans(self.truth, self.is_missed).rows:
            gain = cost(by_object[number], first, last)
            yield Error("miss", name, first, last, objects[number], None, gain)
        for number, first, last in spans(self.predicted, self.is_false).rows:
            gain = cost(by_track[number], first, last)
            yield Error("false", name, first, last, None, tracks[number], gain)

    def curves(self) -> Iterator[Curves]:
        objects, tracks = self.truth.names(), self.predicted.names()
        for one in self.courses:
            yield Curves(
                self.sequence.id,
                objects[one.object],
                None if one.track == jf.NONE else tracks[one.track],
                dict(zip(jf.METRICS, map(float, one.scores()), strict=True)),
                one.first_frame + int((one.j + one.f).argmin()),
                _points(one.j),
                _points(one.f),
            )


def _points(values: Array) -> list[int]:
    """Where frames share a point, the lowest shows."""
    parts = np.array_split(values, min(len(values), MOST_POINTS))
    return [round(100 * float(part.min())) for part in parts]
