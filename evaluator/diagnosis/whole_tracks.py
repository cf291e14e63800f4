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


@dataclass(frozen=True)
class TrackMatches:
    sequence: Sequence
    truth: Tracks
    predicted: Tracks
    overlaps: Overlaps
    missed: list[int]  # ids of tracks
    false: list[int]
    scores: dict[int, float]  # of the predicted tracks
    found_at: dict[int, float]  # for each true track that is found: the score of its taker

    @staticmethod
    def find(sequence: Sequence, truth: Tracks, predicted: Tracks) -> "TrackMatches":
        assert truth.listing and predicted.listing
        overlaps, listed = find_overlaps(truth, predicted), predicted.listing
        tally, tracks, (takers, *_) = ap.match(overlaps)
        missed = truth.listing.ids[(takers < 0) & ~truth.listing.is_crowd].tolist()
        false = tracks[tally[1:, 2] % 2 == 1].tolist()
        scores = dict(zip(listed.ids.tolist(), listed.scores.tolist(), strict=True))
        found = zip(truth.listing.ids.tolist(), takers.tolist(), strict=True)
        found_at = {number: scores[tracks[taker]] for number, taker in found if taker >= 0}
        return TrackMatches(sequence, truth, predicted, overlaps, missed, false, scores, found_at)

    @property
    def is_missed(self) -> Array:
        return np.isin(self.truth.ids, self.missed)

    @property
    def is_false(self) -> Array:
        return np.isin(self.predicted.ids, self.false)

    def errors(self, class_name: str) -> Iterator[Error]:
        video, objects, tracks = self.sequence.id, self.truth.names(), self.predicted.names()
        for number in self.missed:
            yield Error(
                "miss", video, *_span(self.truth, number), objects[number], None, class_name
            )
        for number in self.false:
            span, score = _span(self.predicted, number), self.scores[number]
            yield Error("false", video, *span, None, tracks[number], class_name, score)


def _span(tracks: Tracks, number: int) -> tuple[int, int]:
    """A track with no pixels stands at the first frame."""
    frames = tracks.frames[tracks.ids == number].tolist() or [0]
    return frames[0], frames[-1]
