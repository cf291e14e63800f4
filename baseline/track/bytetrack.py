"""ByteTrack (Zhang et al., ECCV 2022): sure detections are matched first, doubtful ones after."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from baseline.frames import Detection, Frame
from baseline.stages import Tracker
from baseline.support.matching import box_ious, mask_ious, pairs
from baseline.track.kalman import MovingBox
from recordings import Mask, Recording

DOUBTFUL_IOU, CONFIRMING_IOU, DUPLICATE_IOU = 0.5, 0.3, 0.85


@dataclass(eq=False)
class _Candidate:
    number: int
    motion: MovingBox
    first: int
    last: int
    detection: Detection
    confirmed: bool

    def expected(self, size: tuple[int, int]) -> Mask:
        """Its last mask, moved to where its box should be now."""
        shift = (self.motion.box - self.detection.box).reshape(2, 2).mean(axis=0)
        right, down = shift.round().astype(int).tolist()
        return self.detection.shape(size).moved(right, down, size)


@dataclass
class ByteTrack(Tracker):
    high: float = 0.6  # scores
    low: float = 0.1
    new: float = 0.7
    match: float = 0.8  # the highest cost of a match, which is 1 - IoU * score
    buffer: int = 60  # frames for which a lost track may return
    fuse_score: bool = True
    by: Literal["box", "mask"] = "box"  # a box with a tail in it says little of its animal

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        tracks: list[_Candidate] = []
        numbers = count(1)
        for frame in frames:
            now = frame.index
            unclaimed = self._associate(tracks, frame)
            tracks += [
                _Candidate(next(numbers), MovingBox(one.box), now, now, one, confirmed=now == 0)
                for one in unclaimed
                if one.score >= self.new
            ]
            tracks = [one for one in tracks if now - one.last <= self.buffer * one.confirmed]
            tracks = _without_duplicates(tracks, now)
            for track in tracks:
                if track.confirmed and track.last == now:
                    track.detection.track = track.number
            yield frame

    def _associate(self, tracks: list[_Candidate], frame: Frame) -> list[Detection]:
        """Returns the sure detections that no track took."""
        now = frame.index
        usable = [
            one for one in frame.detections if one.box[2] > one.box[0] and one.box[3] > one.box[1]
        ]
        sure = [one for one in usable if one.score >= self.high]
        doubtful = [one for one in usable if self.low < one.score < self.high]
        known = [track for track in tracks if track.confirmed]
        fresh = [track for track in tracks if not track.confirmed]
        for track in known:
            track.motion.advance(keep_height=track.last < now - 1)
        sure = self._match(known, sure, frame, 1 - self.match, self.fuse_score)
        present = [one for one in known if one.last == now - 1]
        self._match(present, doubtful, frame, DOUBTFUL_IOU, False)
        return self._match(fresh, sure, frame, CONFIRMING_IOU, self.fuse_score)

    def _match(
        self,
        tracks: list[_Candidate],
        found: list[Detection],
        frame: Frame,
        above: float,
        fused: bool,
    ) -> list[Detection]:
        """Returns the detections that are left."""
        if not (tracks and found):
            return found
        if self.by == "mask":
            masks = [one.shape(frame.size) for one in found]
            ious = mask_ious([one.expected(frame.size) for one in tracks], masks)
        else:
            ious = box_ious([one.motion.box for one in tracks], [one.box for one in found])
        lineages = np.array([one.lineage for one in found], float)
        if not np.isnan(lineages).all():  # an earlier stage has seen more than boxes
            same = np.array([one.detection.lineage for one in tracks], float)[:, None] == lineages
            ious = np.where(same, 1, ious / 2)
        chosen = pairs(ious * [one.score if fused else 1 for one in found], above)
        for row, column in chosen.items():
            track = tracks[row]
            track.detection, track.last, track.confirmed = found[column], frame.index, True
            track.motion.correct(track.detection.box)
        return [one for column, one in enumerate(found) if column not in chosen.values()]


def _without_duplicates(tracks: list[_Candidate], now: int) -> list[_Candidate]:
    """The tracks, less the shorter of each lost and present one that lie on each other."""
    present = [track for track in tracks if track.last == now]
    lost = [track for track in tracks if track.last < now]
    if not (present and lost):
        return tracks
    ious = box_ious([one.motion.box for one in present], [one.motion.box for one in lost])
    dropped = {
        min(present[row], lost[column], key=lambda track: track.last - track.first)
        for row, column in np.argwhere(ious > DUPLICATE_IOU)
    }
    return [track for track in tracks if track not in dropped]
