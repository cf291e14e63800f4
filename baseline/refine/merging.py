from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from baseline.frames import Track
from baseline.stages import Positive, Refiner
from baseline.support.matching import box_ious
from evaluator.support.arrays import Array

Candidate = tuple[float, int, int]  # its cost, the earlier track and the later one


@dataclass
class Merge(Refiner):
    """Joins the end of one track to the start of another, the best overlap of boxes first.

    This is Algorithm 1 of the challenge's paper.
    """

    min_gap: int = -15  # frames from the end to the start, which must exceed this
    max_gap: int = 15
    iou: float = 0.1

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        tracks = sorted(filter(None, tracks), key=min)
        candidates = [
            (-iou, earlier, later)
            for earlier, last, laters, _, firsts in _meetings(tracks, self.min_gap, self.max_gap)
            for later, iou in zip(laters, box_ious(last, firsts)[0], strict=True)
            if iou >= self.iou
        ]
        return _joined(tracks, candidates)


@dataclass
class Rejoin(Refiner):
    """Joins a track that ends to one that starts nearby, since nobody enters or leaves a cage."""

    max_gap: int = 300
    reach: float = 0.4  # in widths of the frame
    patience: Positive = 500  # frames that count as much as one width

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        tracks, candidates = sorted(filter(None, tracks), key=min), []
        for earlier, last, laters, gaps, firsts in _meetings(tracks, -10, self.max_gap):
            moves = firsts - last
            distances = np.hypot(*(moves[:, :2] + moves[:, 2:]).T) / (2 * size[1])
            costs = distances + np.abs(gaps) / self.patience
            near = np.flatnonzero(distances <= self.reach)
            candidates += [(costs[n], earlier, laters[n]) for n in near]
        return _joined(tracks, candidates)


def _meetings(
    tracks: list[Track], min_gap: int, max_gap: int
) -> Iterator[tuple[int, Array, Array, Array, Array]]:
    """For each track: its last box, and the tracks that could follow with their gaps and boxes."""
    starts, ends = np.array([min(one) for one in tracks]), np.array([max(one) for one in tracks])
    firsts = np.array([one[start].box for one, start in zip(tracks, starts, strict=True)])
    for earlier, end in enumerate(ends):
        laters = np.arange(*starts.searchsorted([end + min_gap, end + max_gap], "right"))
        laters = laters[(starts[laters] > starts[earlier]) & (ends[laters] > end)]
        last = np.array(tracks[earlier][end].box)
        yield earlier, last, laters, starts[laters] - end, firsts[laters]


def _joined(tracks: list[Track], candidates: list[Candidate]) -> list[Track]:
    """The tracks after the cheapest joins. Each end and each start is used once.

    In frames that two tracks have, the earlier track's mask stays.
    """
    following: dict[int, int] = {}
    followers: set[int] = set()
    for _, earlier, later in sorted(candidates):
        if earlier not in following and later not in followers:
            following[earlier] = later
            followers.add(later)
    merged = []
    for head in sorted(set(range(len(tracks))) - followers):
        chain = [head]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        packed = (item for link in reversed(chain) for item in tracks[link].packed.items())
        merged.append(Track(dict(packed)))
    return merged
