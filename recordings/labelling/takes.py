"""One recording of both cameras, as windows of events with their labels."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress, repeat

import numpy as np

from evaluator.errors import InvalidInput
from evaluator.formats.events.format import WINDOW
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.events.representations import values_at
from recordings.labelling import calibration, timing
from recordings.labelling.config import Config, Take
from recordings.labelling.scenarios import Sequence
from recordings.progress import progress, warn
from recordings.storage import hdf5
from recordings.storage.stream import EventStream


@dataclass(frozen=True)
class Window:
    end: int
    events: Events
    labels: Array  # by the event camera's pixels


class OpenTake:
    def __init__(self, config: Config, take: Take) -> None:
        self.footage = config.footage(take.frames)
        file = hdf5.open_file(take.events, frames=False)
        self._events = EventStream(file)
        if not len(self._events):
            raise InvalidInput(f"{take.events} holds no events.")
        times = timing.read_frame_times(take.times, len(self.footage))
        if take.cue:
            self._times = timing.on_the_event_clock(times, take.cue, self._events.time_of(0))
        else:  # the clocks agree, but `convert` may have shifted the events
            self._times = times - file.attrs.get("origin", 0)

    def check_sizes(self, rig: calibration.Rig) -> None:
        if self.footage.size != rig.colour.size:
            raise InvalidInput(
                f"{self.footage.path}: the frames differ in size from `colour_boards`."
            )
        height, width = rig.events.size
        inside = values_at(self._events[: timing.BLOCK], np.ones((height, width), np.uint8))
        if inside.mean() < 0.95:
            raise InvalidInput(f"Many events lie outside the {width}x{height} of `event_boards`.")

    def windows(self, sequence: Sequence, labels_of: Callable[[Array], Array]) -> Iterator[Window]:
        """A sequence's windows with their labels. One that has no frame is left out."""
        events, zero = self._events, self._events.time_of(0)
        first, stop = (events.count_before(zero + 1e6 * t) for t in (sequence.start, sequence.end))
        if first == stop:
            raise InvalidInput(f"Sequence {sequence.id} holds no events. Times are seconds.")
        length = (events.time_of(len(events) - 1) - zero) / 1e6
        if length + 1 < sequence.end < math.inf:
            raise InvalidInput(f"Sequence {sequence.id} ends after the {length:.1f} s of events.")
        start, last = events.time_of(first), events.time_of(stop - 1)
        frames = timing.pair(self._times, start, (last - start) // WINDOW + 1)
        is_paired = frames != timing.NO_FRAME
        if not is_paired.any():
            raise InvalidInput(
                f"Sequence {sequence.id} lasts from {start} to {last} µs, but the frames from "
                f"{self._times[0]:.0f} to {self._times[-1]:.0f}. Check the recording's `cue`."
            )
        needed, uses = np.unique(frames[is_paired], return_counts=True)
        made = zip(self.footage.map(labels_of, needed.tolist()), uses, strict=True)
        labels = (one for image, count in made for one in repeat(image, count))
        windows = compress(enumerate(timing.windows_of(events, first, stop), 1), is_paired)
        shown = progress(f"Labelling {sequence.id}", windows, "windows", int(uses.sum()))
        for (number, own), image in zip(shown, labels, strict=True):
            yield Window(start + number * WINDOW, own, image)
        print(f"Sequence {sequence.id}: {uses.sum():,} windows.")
        if left_out := len(frames) - uses.sum():
            warn(
                f"{sequence.id}: {left_out:,} more windows have no frame within 25 ms, "
                "and are left out. Unless frames were dropped, check the `cue`."
            )
