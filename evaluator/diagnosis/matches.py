"""One class in one sequence: its masks on both sides, and which of them CLEAR pairs."""

from dataclasses import dataclass

import numpy as np

from evaluator.geometry.intersections import EPSILON
from evaluator.geometry.overlaps import Overlaps, find_overlaps
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Sequence
from evaluator.metrics import clear, hota
from evaluator.support.arrays import Array

NONE = -1


@dataclass(frozen=True)
class Matches:
    sequence: Sequence
    truth: Tracks
    predicted: Tracks
    overlaps: Overlaps
    partners: Array  # for each true mask: its predicted one, or NONE
    loose_partners: Array  # the same by HOTA's matching, down to its lowest threshold
    levels: Array  # and how many of HOTA's thresholds they reach

    @staticmethod
    def find(sequence: Sequence, truth: Tracks, predicted: Tracks) -> Matches:
        overlaps = find_overlaps(truth, predicted)
        partners = partners_of(overlaps, clear.matches(overlaps))
        reached = (hota.THRESHOLDS - EPSILON).searchsorted(overlaps.iou, "right")
        counted, levels = hota.matches(overlaps) & (reached > 0), np.zeros(len(truth), np.int64)
        levels[overlaps.truth_masks[counted]] = reached[counted]
        loose = partners_of(overlaps, counted)
        return Matches(sequence, truth, predicted, overlaps, partners, loose, levels)

    @property
    def covering(self) -> Array:
        """For each true mask: the track that has it, or NONE."""
        return covering_tracks(self.partners, self.predicted)

    @property
    def is_missed(self) -> Array:
        missed: Array = self.partners == NONE
        return missed

    @property
    def is_false(self) -> Array:
        return is_unpaired(self.partners, self.predicted)


def partners_of(overlaps: Overlaps, matched: Array) -> Array:
    partners = np.full(overlaps.truth_count, NONE)
    partners[overlaps.truth_masks[matched]] = overlaps.predicted_masks[matched]
    return partners


def covering_tracks(partners: Array, predicted: Tracks) -> Array:
    tracks: Array = np.append(predicted.ids, NONE)[partners]
    return tracks


def is_unpaired(partners: Array, predicted: Tracks) -> Array:
    unpaired = np.ones(len(predicted), bool)
    unpaired[partners[partners != NONE]] = False
    return unpaired
