"""Ids of events become masks, so that overlaps, metrics and diagnosis need nothing new.

An IoU does not depend on the order of a window's events. So we count how many each true and each
predicted id share, and act as if those lay side by side: one run of a mask that is one pixel wide.
"""

import secrets
from itertools import pairwise

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, shown
from evaluator.formats.events.format import EventLabels
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

BLOCK = 2**17  # events that are counted at a time, in whole windows
SCATTER = np.uint64(secrets.randbits(64) | 1)  # secret, so that no ids can be chosen to collide


def as_tracks(ids: Array, truth: EventLabels, sequence: str) -> Tracks:
    """The masks of `ids`, which may be the truth's own, in each window by ascending id."""
    cuts = np.unique(truth.starts.searchsorted(np.arange(0, len(ids), BLOCK), "right") - 1)
    blocks, masks = [np.empty((4, 0), np.int64)], 0
    for first, last in pairwise([*cuts.tolist(), len(truth.starts) - 1]):
        blocks.append(_runs(ids, truth, first, last, sequence))
        masks += len(_firsts(*blocks[-1][:2]))
        if masks > limits.EVENT_MASKS:
            raise InvalidInput(
                f"Sequence {shown(sequence)}: counted in each window, its ids pass the limit of "
                f"{limits.EVENT_MASKS:,}. Give noise the id 0."
            )
    windows, owners, begins, ends = np.hstack(blocks)
    firsts = _firsts(windows, owners)
    given, numbers = np.unique(owners[firsts], return_inverse=True)
    if len(given) > limits.TRACKS:
        raise InvalidInput(
            f"Sequence {shown(sequence)} has more than the limit of {limits.TRACKS:,} ids."
        )
    return Tracks(
        size=(limits.EVENTS, 1),
        given_ids=given.tolist(),
        bounds=np.column_stack([begins, ends]).ravel().astype(np.int32),
        spans=2 * np.column_stack([firsts, np.append(firsts, len(owners))[1:]]),
        is_text=np.zeros(len(firsts), bool),
        areas=np.add.reduceat(ends - begins, firsts),
        boxes=np.tile(np.array([0, 0, 1, 1], np.int32), (len(firsts), 1)),
        frames=windows[firsts],
        ids=numbers,
        categories=np.zeros(len(firsts), np.int64),
        rows=np.arange(len(firsts)),
        scores=np.full(len(firsts), np.nan),
    )


def _runs(ids: Array, truth: EventLabels, first: int, last: int, sequence: str) -> Array:
    """Rows of window, id, begin and end, sorted in that order."""
    starts = truth.starts[first : last + 1]
    true, given = (one[starts[0] : starts[-1]].astype(np.int64) for one in (truth.instances, ids))
    starts = starts - starts[0]
    room = 2 ** int(2 * np.diff(starts).max()).bit_length()
    cells = _count_pairs(true, given, starts, room, SCATTER)
    windows, _, owners, counts = cells[np.lexsort((cells[:, 1], cells[:, 0]))].T
    ends = counts.cumsum() - starts[windows]
    runs = np.array([first + windows, owners, ends - counts, ends])
    runs = runs[:, np.lexsort((owners, windows))]
    runs = runs[:, runs[1] != 0]
    masks = np.bincount(runs[0, _firsts(runs[0], runs[1])] - first, minlength=1)
    if masks.max() > limits.MASKS_PER_FRAME:
        raise InvalidInput(
            f"Sequence {shown(sequence)}, window {first + masks.argmax()}: there are more than "
            f"the limit of {limits.MASKS_PER_FRAME:,} ids. Give noise the id 0."
        )
    return runs


def _firsts(windows: Array, owners: Array) -> Array:
    """The first run of each mask."""
    return np.flatnonzero(np.diff(windows, prepend=-1) | np.diff(owners, prepend=0))


@kernel
def _count_pairs(truth: Array, ids: Array, starts: Array, room: int, scatter: np.uint64) -> Array:
    """Rows of window, true id, predicted id and count, through a hash table with `room` places.

    An entry that points before a window's first row is free, so the table is never cleared.
    """
    cells, table, used = np.empty((len(ids), 4), np.int64), np.full(room, -1), 0
    shift, last_place = np.uint64(64 - int(np.log2(room))), np.uint64(room - 1)
    for window in range(len(starts) - 1):
        first = used
        for event in range(starts[window], starts[window + 1]):
            true, given = truth[np.uint64(event)], ids[np.uint64(event)]
            place = ((np.uint64(true) * scatter + np.uint64(given)) * scatter) >> shift
            cell = table[place]
            while cell >= first and (cells[cell, 1] != true or cells[cell, 2] != given):
                place = (place + np.uint64(1)) & last_place
                cell = table[place]
            if cell < first:
                table[place], cell, used = used, used, used + 1
                cells[cell, 0], cells[cell, 1], cells[cell, 2] = window, true, given
                cells[cell, 3] = 0
            cells[cell, 3] += 1
    return cells[:used]
