"""Identity switches, and spans of misses and of false masks."""

from collections.abc import Iterator
from typing import Literal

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
    class_name: str | None = None  # these two only where whole tracks are scored
    score: float | None = None

    @property
    def frames(self) -> int:
        return self.last_frame - self.first_frame + 1


def errors_in(matches: Matches) -> Iterator[Error]:
    truth, sequence = matches.truth, matches.sequence.id
    objects, tracks, covering = truth.names(), matches.predicted.names(), matches.covering
    for mask in switches(matches).tolist():
        frame = int(truth.frames[mask])
        yield Error(
            "switch", sequence, frame, frame, objects[truth.ids[mask]], tracks[covering[mask]]
        )
    for number, first, last in spans(truth, covering == NONE):
        yield Error("miss", sequence, first, last, objects[number], None)
    for number, first, last in spans(matches.predicted, matches.is_false):
        yield Error("false", sequence, first, last, None, tracks[number])


def switches(matches: Matches) -> Array:
    """The true masks that another track has than had their object's last matched one."""
    found = np.flatnonzero(matches.partners != NONE)
    found = found[matches.truth.ids[found].argsort(kind="stable")]
    same_object = np.diff(matches.truth.ids[found]) == 0
    switched: Array = found[1:][same_object & (np.diff(matches.covering[found]) != 0)]
    return switched


def spans(tracks: Tracks, chosen: Array) -> Iterator[tuple[int, int, int]]:
    """The track, first and last frame of each unbroken run of chosen masks."""
    order = tracks.ids[chosen].argsort(kind="stable")
    ids, frames = tracks.ids[chosen][order], tracks.frames[chosen][order]
    begins = np.ones(len(ids), bool)
    begins[1:] = (np.diff(ids) != 0) | (np.diff(frames) != 1)
    ends = np.roll(begins, -1)
    return zip(ids[begins].tolist(), frames[begins].tolist(), frames[ends].tolist(), strict=True)
