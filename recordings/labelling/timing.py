"""Which colour frame belongs to each window of events. Times are microseconds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.formats.events.format import WINDOW
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.files.csv_tables import read_rows
from recordings.storage.stream import EventStream

NO_FRAME = -1
FARTHEST = WINDOW  # from a window's middle, so that its neighbours stand in for a dropped frame
BLOCK = 2**18


class FrameTime(msgspec.Struct):
    frame: int
    t: float


class Cue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something sudden that both cameras saw, such as a lamp coming on."""

    frame: int  # the first that shows it
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e6)]  # since the first event


def read_frame_times(path: Path, frames: int) -> Array:
    rows = sorted(read_rows(path, FrameTime).values(), key=lambda row: row.frame)
    if [row.frame for row in rows] != list(range(frames)):
        raise InvalidInput(
            f"{path} must have one row for each of the frames 0 to {frames - 1}. It has "
            f"{len(rows)}, from {rows[0].frame} to {rows[-1].frame}. Dropped frames get no number."
        )
    times = np.array([row.t for row in rows])
    if not (rises := np.diff(times) > 0).all():
        raise InvalidInput(f"{path}: `t` does not rise at frame {rises.argmin() + 1}.")
    if frames > 1 and not 1e3 <= (step := np.median(np.diff(times))) <= 1e6:
        raise InvalidInput(f"{path}: frames are {step:g} apart. `t` must be microseconds.")
    return times


def on_the_event_clock(frame_times: Array, cue: Cue, first_event: int) -> Array:
    """The frames' times on the events' clock, with the cue midway between two frames."""
    if not 0 < cue.frame < len(frame_times):
        raise InvalidInput(f"The cue's frame must be from 1 to {len(frame_times) - 1}.")
    moment = float(frame_times[cue.frame - 1 : cue.frame + 1].mean())
    return np.asarray(frame_times - moment + first_event + 1e6 * cue.seconds)


def pair(frame_times: Array, start: int, windows: int) -> Array:
    """For each window from `start` on: the frame nearest to its middle, or NO_FRAME."""
    middles = start + WINDOW * (np.arange(windows) + 0.5)
    nearest = ((frame_times[1:] + frame_times[:-1]) / 2).searchsorted(middles)
    return np.where(np.abs(frame_times[nearest] - middles) <= FARTHEST, nearest, NO_FRAME)


def windows_of(events: EventStream, first: int, stop: int) -> Iterator[Events]:
    """The events from index `first` to before `stop`, window by window from the first's time."""
    end = events.time_of(first) + WINDOW
    parts: list[Events] = []
    for index in range(first, stop, BLOCK):
        block = events[index : min(index + BLOCK, stop)]
        begin = 0
        while block.t[-1] >= end:
            cut = int(block.t.searchsorted(end))
            yield Events.join([*parts, block[begin:cut]]) if parts else block[begin:cut]
            begin, end, parts = cut, end + WINDOW, []
        parts.append(block[begin:])
    yield Events.join(parts)
