"""Copies of a submission with one kind of fault put right.

They go by HOTA's own matching, down to its lowest threshold. CLEAR's would count a poor outline
as a miss and a false mask.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from evaluator import metrics
from evaluator.diagnosis.matches import NONE, Matches, covering_tracks, is_unpaired
from evaluator.geometry.overlaps import find_overlaps
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array


def tallies(matches: Matches) -> dict[str, metrics.Tally]:
    truth, partners = matches.truth, matches.loose_partners
    return {
        name: metrics.tally(
            find_overlaps(truth, correct(truth, matches.predicted, partners)), ["hota"]
        )
        for name, correct in CORRECTIONS.items()
    }


def _perfect_identities(truth: Tracks, predicted: Tracks, partners: Array) -> Tracks:
    ids = predicted.ids + len(truth.given_ids)
    ids[partners[partners != NONE]] = truth.ids[partners != NONE]
    return replace(predicted, ids=ids)


def _no_false_masks(truth: Tracks, predicted: Tracks, partners: Array) -> Tracks:
    return predicted.where(~is_unpaired(partners, predicted))


def _no_misses(truth: Tracks, predicted: Tracks, partners: Array) -> Tracks:
    missed = (partners == NONE) & (truth.areas > 0)
    ids = adopting_tracks(truth, predicted, partners, missed)
    return _joined(predicted, replace(truth.where(missed), ids=ids))


def adopting_tracks(truth: Tracks, predicted: Tracks, partners: Array, missed: Array) -> Array:
    """A missed mask joins the track that had its object last, or else has it first.

    Where that track has a mask already, it joins a new one.
    """
    tracks = _nearest_tracks(truth, covering_tracks(partners, predicted))[missed]
    stride = len(predicted.given_ids) + 1
    slots = truth.frames[missed] * stride + tracks
    is_free = np.zeros(len(slots), bool)
    is_free[np.unique(slots, return_index=True)[1]] = True
    is_free &= (tracks != NONE) & ~np.isin(slots, predicted.frames * stride + predicted.ids)
    return np.where(is_free, tracks, stride + truth.ids[missed])


def _perfect_outlines(truth: Tracks, predicted: Tracks, partners: Array) -> Tracks:
    found = partners != NONE
    perfect = replace(truth.where(found), ids=predicted.ids[partners[found]])
    return _joined(predicted.where(is_unpaired(partners, predicted)), perfect)


def _nearest_tracks(truth: Tracks, covering: Array) -> Array:
    order = truth.ids.argsort(kind="stable")
    objects, tracks = truth.ids[order], covering[order]
    places = np.arange(len(order))
    before = np.maximum.accumulate(np.where(tracks != NONE, places, 0))
    after = np.minimum.accumulate(np.where(tracks != NONE, places, len(order) - 1)[::-1])[::-1]
    nearest = np.full(len(order), NONE)
    for source in (after, before):
        usable = (objects[source] == objects) & (tracks[source] != NONE)
        nearest[order[usable]] = tracks[source[usable]]
    return nearest


def _joined(first: Tracks, second: Tracks) -> Tracks:
    second = replace(second, spans=second.spans + len(first.bounds))
    order = np.append(first.frames, second.frames).argsort(kind="stable")
    columns: dict[str, Any] = {
        name: np.concatenate([column, second.columns()[name]])[order]
        for name, column in first.columns().items()
    }
    return replace(first, bounds=np.append(first.bounds, second.bounds), **columns)


CORRECTIONS = {
    "identities": _perfect_identities,
    "false": _no_false_masks,
    "misses": _no_misses,
    "outlines": _perfect_outlines,
}
