from dataclasses import dataclass

import numpy as np

from baseline.matching import box_ious
from baseline.stages import Refiner
from baseline.tracks import Track


@dataclass
class Merge(Refiner):
    """Joins the end of one track to the start of another, the best overlap of boxes first.

    This is Algorithm 1 of the challenge's paper. Each end and each start is used once, so joins
    can form chains. In frames that both tracks have, the earlier track's mask stays.
    """

    min_gap: int = -15  # frames from the end to the start, which must exceed this
    max_gap: int = 15
    iou: float = 0.1

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        tracks = sorted(filter(None, tracks), key=min)
        following: dict[int, int] = {}
        followers: set[int] = set()
        for _, earlier, later in sorted(self._candidates(tracks)):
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

    def _candidates(self, tracks: list[Track]) -> list[tuple[float, int, int]]:
        starts, ends = np.array([min(one) for one in tracks]), [max(one) for one in tracks]
        first_boxes = np.array([one[start].box for one, start in zip(tracks, starts, strict=True)])
        candidates = []
        for earlier, end in enumerate(ends):
            begin, stop = starts.searchsorted([end + self.min_gap, end + self.max_gap], "right")
            ious = box_ious(tracks[earlier][end].box, first_boxes[begin:stop])[0]
            candidates += [
                (-iou, earlier, later)
                for later, iou in enumerate(ious, begin)
                if iou >= self.iou and starts[later] > starts[earlier] and ends[later] > end
            ]
        return candidates
