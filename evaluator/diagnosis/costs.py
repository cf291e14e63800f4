"""The errors of tracking, each with the HOTA that mending it would gain.

Mending edits a few matches. Nothing is matched again, so a cost is an estimate.
"""

from collections.abc import Iterator

import numpy as np

from evaluator.diagnosis.corrections import adopting_tracks
from evaluator.diagnosis.errors import Error, Spans, Switches, spans, switches
from evaluator.diagnosis.matches import NONE, Matches, covering_tracks
from evaluator.metrics.hota import THRESHOLDS
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

PERFECT = len(THRESHOLDS)


def errors_in(matches: Matches, total: Array, weight: float) -> Iterator[Error]:
    """`total` is HOTA's tally of the class in all sequences, and `weight` its part in the score."""
    truth, sequence = matches.truth, matches.sequence.id
    objects, tracks = truth.names(), matches.predicted.names()
    switched = switches(matches)
    missed, false = spans(truth, matches.is_missed), spans(matches.predicted, matches.is_false)
    costs = iter((weight * _costs(matches, switched, missed, false, total)).tolist())
    masks = switched.masks
    columns = truth.frames[masks], truth.ids[masks], switched.losers, switched.takers
    for frame, number, loser, taker in zip(*(one.tolist() for one in columns), strict=True):
        names = objects[number], tracks[taker]
        yield Error("switch", sequence, frame, frame, *names, next(costs), tracks[loser])
    for number, first, last in missed.rows:
        yield Error("miss", sequence, first, last, objects[number], None, next(costs))
    for number, first, last in false.rows:
        yield Error("false", sequence, first, last, None, tracks[number], next(costs))


def _costs(
    matches: Matches, switched: Switches, missed: Spans, false: Spans, total: Array
) -> Array:
    truth, predicted, partners = matches.truth, matches.predicted, matches.loose_partners
    found = partners != NONE
    # For each predicted mask. The last entry is for NONE.
    objects, levels = np.zeros((2, len(predicted) + 1), np.int64)
    objects[partners[found]], levels[partners[found]] = truth.ids[found], matches.levels[found]

    def edit(errors: Array, tracks: Array, objects: Array, levels: Array | int, sign: int) -> Array:
        """Adds or removes a mask of each track, which matches its object up to that level."""
        return np.array(np.broadcast_arrays(errors, tracks, objects, levels, sign), np.int64)

    # A switch: the two tracks trade their masks, until the object's next one.
    edits = []
    for giver, receiver in ((switched.losers, switched.takers), (switched.takers, switched.losers)):
        errors, masks = _masks_between(matches, giver, truth.frames[switched.masks], switched.ends)
        for tracks, sign in ((giver, -1), (receiver, 1)):
            edits.append(edit(errors, tracks[errors], objects[masks], levels[masks], sign))
    # A miss: the true mask is added, in place of any poor one.
    errors, masks = missed.numbers + len(switched.masks), missed.masks
    tracks = covering_tracks(partners, predicted)
    tracks[~found] = adopting_tracks(truth, predicted, partners, ~found)
    edits.append(edit(errors, tracks[masks], truth.ids[masks], PERFECT, 1))
    poor = edit(errors, tracks[masks], truth.ids[masks], matches.levels[masks], -1)
    edits.append(poor[:, found[masks]])
    # A false mask goes or, if it is a poor one of an object, becomes the true one.
    count = len(switched.masks) + len(missed.rows)
    errors, masks = false.numbers + count, false.masks
    edits.append(edit(errors, predicted.ids[masks], objects[masks], levels[masks], -1))
    edits.append(
        edit(errors, predicted.ids[masks], objects[masks], PERFECT, 1)[:, levels[masks] > 0]
    )

    table, costs = np.hstack(edits), np.zeros(count + len(false.rows))
    most = len(predicted.given_ids) + len(truth.given_ids) + 1
    stride = len(truth.given_ids) + 1
    keys, links = np.unique(tracks[found] * stride + truth.ids[found], return_inverse=True)
    counts = np.zeros((len(keys), PERFECT + 1), np.int64)
    np.add.at(counts, (links, matches.levels[found]), 1)
    _gains(
        np.ascontiguousarray(table[:, np.argsort(table[0] * most + table[1], kind="stable")].T),
        keys.searchsorted(np.arange(most + 1) * stride), keys % stride,
        np.ascontiguousarray(counts[:, :0:-1].cumsum(axis=1)[:, ::-1]),
        np.bincount(truth.ids, minlength=stride), np.bincount(predicted.ids, minlength=most),
        np.ascontiguousarray(total[:, 4]), total[:, :3].sum(axis=1), costs,
    )  # fmt: skip
    return costs


def _masks_between(
    matches: Matches, tracks: Array, starts: Array, ends: Array
) -> tuple[Array, Array]:
    """The masks of each track from its start to before its end, and which one's they are."""
    order = matches.predicted.ids.argsort(kind="stable")
    keys = (matches.predicted.ids[order] << 41) + matches.predicted.frames[order]
    begins, stops = (keys.searchsorted((tracks << 41) + frames) for frames in (starts, ends))
    owners = np.repeat(np.arange(len(tracks)), stops - begins)
    return owners, order[np.arange(len(owners)) - owners.searchsorted(owners) + begins[owners]]


@kernel
def _gains(
    edits: Array, first_links: Array, link_objects: Array, link_counts: Array,
    object_lengths: Array, track_lengths: Array, sums: Array, unions: Array, costs: Array,
) -> None:  # fmt: skip
    """At a threshold, HOTA is the root of the matches' AssA in `sums`, over TP + FN + FP."""
    counts = np.zeros((len(object_lengths), PERFECT), np.int64)  # of the track being edited
    touched, is_touched = np.empty_like(object_lengths), np.zeros(len(object_lengths), np.bool_)
    row = 0
    while row < len(edits):
        error, new_sums, new_unions = edits[row, 0], sums.copy(), unions.copy()
        while row < len(edits) and edits[row, 0] == error:
            track, used = edits[row, 1], 0
            length = track_lengths[track]
            for link in range(first_links[track], first_links[track + 1]):
                one = touched[used] = link_objects[link]
                is_touched[one], used = True, used + 1
                for level in range(PERFECT):
                    counts[one, level] = count = link_counts[link, level]
                    new_sums[level] -= count * count / (object_lengths[one] + length - count)
            while row < len(edits) and edits[row, 0] == error and edits[row, 1] == track:
                one, reached, sign = edits[row, 2], edits[row, 3], edits[row, 4]
                if not is_touched[one]:
                    touched[used], is_touched[one], used = one, True, used + 1
                for level in range(PERFECT):
                    counts[one, level] += sign * (level < reached)
                    new_unions[level] += sign * (level >= reached)
                length, row = length + sign, row + 1
            for one in touched[:used]:
                for level in range(PERFECT):
                    count = counts[one, level]
                    new_sums[level] += count * count / max(object_lengths[one] + length - count, 1)
                    counts[one, level] = 0
                is_touched[one] = False
        for level in range(PERFECT):
            after = max(new_sums[level], 0) / max(new_unions[level], 1)
            costs[error] += (after**0.5 - (sums[level] / max(unions[level], 1)) ** 0.5) / PERFECT
