"""SORT (Bewley et al., ICIP 2016) over masks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from baseline.frames import Frame
from baseline.stages import Tracker
from baseline.support.matching import mask_ious, pairs
from recordings import Mask, Recording


class Memory:
    """Says where each track's mask is now. This plain one says: where it was last seen."""

    def __init__(self) -> None:
        self.masks: dict[int, Mask] = {}

    def predict(self, frame: Frame) -> dict[int, Mask]:
        return self.masks

    def remember(self, masks: dict[int, Mask]) -> None:
        """The masks of that frame. Tracks that are left out have ended."""
        self.masks = masks


@dataclass
class MaskSort(Tracker):
    max_age: int = 1  # frames that a track survives unseen
    min_hits: int = 3  # matches in a row before it is reported
    iou: float = 0.3

    def new_memory(self) -> Memory:
        return Memory()

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        memory, numbers = self.new_memory(), count(1)
        last_seen: dict[int, int] = {}
        hits: dict[int, int] = {}
        for frame in frames:
            now, expected = frame.index, memory.predict(frame)
            found = {one: mask for one in frame.detections if (mask := one.shape(frame.size))}
            matches = pairs(mask_ious(list(found.values()), list(expected.values())), self.iou)
            masks = dict(expected)
            for row, (detection, mask) in enumerate(found.items()):
                track = list(expected)[matches[row]] if row in matches else next(numbers)
                streak = hits[track] if last_seen.get(track) == now - 1 else 0
                hits[track], last_seen[track], masks[track] = streak + (row in matches), now, mask
                if hits[track] >= self.min_hits or now < self.min_hits:
                    detection.track = track
            memory.remember(
                {n: one for n, one in masks.items() if now - last_seen[n] <= self.max_age}
            )
            yield frame
