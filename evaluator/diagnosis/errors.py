"""Identity switches, and spans of misses and of false masks."""

from typing import Literal, NamedTuple

import msgspec
import numpy as np

from evaluator.diagnosis.matches import NONE, Matches
from evaluator.geometry.tracks import Tracks
from evaluator.support.arrays import Array

Name = int | str


class Error(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A span of frames with one fault. A switch has one, and names the track that takes over."""

    kind: Literal["switch", "miss", "false"]
    sequence: str
    first_frame: int
    last_frame: int
    truth_id: Name | None
    track_id: Name | None
    cost: float  # the gain in the metric that ranks, if it alone were mended
    previous_track_id: Name | None = None  # of a switch
    class_name: str | None = None  # these two only where whole tracks are scored
    score: float | None = None

    @property
    def frames(self) -> int:
        return self.last_frame - self.first_frame + 1


class Spans(NamedTuple):
    """Unbroken runs of one track's chosen masks."""

    masks: Array  # track by track
    numbers: Array  # each one's span
    rows: list[tuple[int, int, int]]  # for each span: its track, and its first and last frame


class Switches(NamedTuple):
    """The true masks that another track has than had their object's last matched one."""

    masks: Array
    losers: Array  # tracks
    takers: Array
    ends: Array  # the frame of the object's next switch


def switches(matches: Matches) -> Switches:
    truth, found = matches.truth, np.flatnonzero(matches.partners != NONE)
    found = found[truth.ids[found].argsort(kind="stable")]
    covering = matches.covering[found]
    places = np.flatnonzero((np.diff(truth.ids[found]) == 0) & (np.diff(covering) != 0))
    masks = found[places + 1]
    ends = np.full(len(masks), 2**40)
    has_next = np.diff(truth.ids[masks]) == 0
    ends[:-1][has_next] = truth.frames[masks[1:]][has_next]
    return Switches(masks, covering[places], covering[places + 1], ends)


def spans(tracks: Tracks, chosen: Array) -> Spans:
    masks = np.flatnonzero(chosen)[tracks.ids[chosen].argsort(kind="stable")]
    ids, frames = tracks.ids[masks], tracks.frames[masks]
    begins = np.ones(len(ids), bool)
    begins[1:] = (np.diff(ids) != 0) | (np.diff(frames) != 1)
    columns = ids[begins].tolist(), frames[begins].tolist(), frames[np.roll(begins, -1)].tolist()
    return Spans(masks, begins.cumsum() - 1, list(zip(*columns, strict=True)))
