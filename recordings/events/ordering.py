"""Cameras deliver events slightly out of order, and these are sorted as they pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Batch, Events, Frame

TOLERANCE = 10_000  # µs by which an event may be earlier than one before it
SMALLEST_BATCH = 2**16


def lateness(times: Array) -> Array:
    """By how much each time is earlier than the latest before it."""
    behind: Array = np.maximum.accumulate(times) - times
    return behind


def in_order(packets: Iterable[Batch | Frame], source: Path) -> Iterator[Batch | Frame]:
    """The packets, with events sorted. Those of one time keep their order, and frames pass."""
    watch = _Watch()
    held: list[Batch] = []
    count, enough = 0, SMALLEST_BATCH
    for packet in packets:
        if isinstance(packet, Frame):
            yield packet
            continue
        watch.see(packet)
        if watch.faults:
            continue  # only to count them
        held.append(packet)
        count += len(packet.events)
        if count >= enough:
            batch = _sorted(held)
            cut = int(batch.events.t.searchsorted(batch.events.t[-1] - TOLERANCE))
            yield batch[:cut]
            held, count = [batch[cut:]], count - cut
            enough = max(2 * count, SMALLEST_BATCH)
    if watch.faults:
        again = f" That happens {watch.faults:,} times." if watch.faults > 1 else ""
        raise InvalidInput(
            f"{source}, {watch.first_fault}.{again} Only events up to {TOLERANCE // 1000} ms out "
            "of order are sorted here. Correct the times, or sort the file by time."
        )
    if held:
        yield _sorted(held)


def _sorted(parts: list[Batch]) -> Batch:
    labels = [part.instances for part in parts if part.instances is not None]
    events = Events.join(part.events for part in parts)
    batch = Batch(events, np.concatenate(labels) if labels else None)
    is_sorted = (events.t[1:] >= events.t[:-1]).all()
    return batch if is_sorted else batch[events.t.argsort(kind="stable")]


@dataclass
class _Watch:
    """Finds where the time falls too far. A run of late events is one fault."""

    faults: int = 0
    first_fault: str = ""
    seen: int = 0
    latest: int | None = None
    latest_place: str = ""
    was_late: bool = False

    def see(self, batch: Batch) -> None:
        def place(index: int) -> str:
            lines = batch.lines
            return f"event {self.seen + index}" if lines is None else f"line {lines[index]}"

        t = batch.events.t
        times = np.append(t[0] if self.latest is None else self.latest, t)
        is_late = lateness(times) > TOLERANCE
        is_late[0] = self.was_late
        starts = np.flatnonzero(is_late[1:] > is_late[:-1])
        if len(starts) and not self.faults:
            late = int(starts[0])
            peak = late - int(times[late::-1].argmax())
            self.first_fault = (
                f"{place(late)}: the events are not sorted. The time falls to {t[late]} µs from "
                f"{times[peak]} µs at {place(peak - 1) if peak else self.latest_place}"
            )
        if t[peak := int(t.argmax())] >= times[0]:
            self.latest, self.latest_place = int(t[peak]), place(peak)
        self.faults += len(starts)
        self.seen += len(t)
        self.was_late = bool(is_late[-1])
