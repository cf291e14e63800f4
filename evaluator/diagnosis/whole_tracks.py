"""One class in one video under video AP: which whole tracks are false or missed at IoU 0.5."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluator.diagnosis.errors import Error
from evaluator.geometry.overlaps import Overlaps, find_overlaps
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Sequence
from evaluator.metrics import ap
from evaluator.support.arrays import Array

MOST_COSTED = 200  # false tracks of a class. Those of lower scores cost next to nothing.


@dataclass(frozen=True)
class TrackMatches:
    sequence: Sequence
    truth: Tracks
    predicted: Tracks
    overlaps: Overlaps
    missed: list[int]  # ids of tracks
    false: dict[int, int]  # with each one's row in the tally
    scores: dict[int, float]  # of the predicted tracks
    found_at: dict[int, float]  # for each true track that is found: the score of its taker

    @staticmethod
    def find(sequence: Sequence, truth: Tracks, predicted: Tracks) -> TrackMatches:
        assert truth.listing and predicted.listing
        overlaps, listed = find_overlaps(truth, predicted), predicted.listing
        tally, tracks, (takers, *_) = ap.match(overlaps)
        missed = truth.listing.ids[(takers < 0) & ~truth.listing.is_crowd].tolist()
        false = {int(tracks[row]): row + 1 for row in np.flatnonzero(tally[1:, 2] % 2).tolist()}
        scores = dict(zip(listed.ids.tolist(), listed.scores.tolist(), strict=True))
        found = zip(truth.listing.ids.tolist(), takers.tolist(), strict=True)
        found_at = {number: scores[tracks[taker]] for number, taker in found if taker >= 0}
        return TrackMatches(sequence, truth, predicted, overlaps, missed, false, scores, found_at)

    @property
    def is_missed(self) -> Array:
        return np.isin(self.truth.ids, self.missed)

    @property
    def is_false(self) -> Array:
        return np.isin(self.predicted.ids, list(self.false))

    def errors(self, class_name: str, costs: Costs) -> Iterator[Error]:
        video, objects, tracks = self.sequence.id, self.truth.names(), self.predicted.names()
        for number in self.missed:
            span, cost = _span(self.truth, number), costs.of_miss
            yield Error("miss", video, *span, objects[number], None, cost, None, class_name)
        for number, row in self.false.items():
            span, cost = _span(self.predicted, number), costs.of_false(video, row)
            track, score = tracks[number], self.scores[number]
            yield Error("false", video, *span, None, track, cost, None, class_name, score)


class Costs:
    """The AP that one class gains if a false track goes, or a missed object is found first."""

    def __init__(self, tallies: dict[str, Array], weight: float) -> None:
        self._weight, self._merged = weight, ap.Merged(list(tallies.values()))
        self._starts = dict(zip(tallies, np.cumsum([0, *self._merged.lengths]), strict=False))
        self._now = self._merged.ap()
        found = np.array([[0, 0, 0], [np.inf, 2 ** len(ap.THRESHOLDS) - 1, 0]])
        self.of_miss = weight * (ap.Merged([*tallies.values(), found]).ap() - self._now)
        is_false = self._merged.rows[self._merged.order, 2] % 2 == 1
        self._costed = set(self._merged.order[is_false][:MOST_COSTED].tolist())

    def of_false(self, video: str, row: int) -> float:
        if (row := self._starts[video] + row) not in self._costed:
            return 0.0
        rows = self._merged.rows
        false, rows[row, 2] = rows[row, 2], 0
        gain = self._merged.ap() - self._now
        rows[row, 2] = false
        return self._weight * gain


def _span(tracks: Tracks, number: int) -> tuple[int, int]:
    """A track with no pixels stands at the first frame."""
    frames = tracks.frames[tracks.ids == number].tolist() or [0]
    return frames[0], frames[-1]
