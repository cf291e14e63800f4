from dataclasses import dataclass
from itertools import pairwise

from baseline.frames import Track
from baseline.stages import Refiner


@dataclass
class Interpolate(Refiner):
    """Fills a gap with the mask before it, moved along the line between the two centroids."""

    longest: int | None = None  # frames

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        for track in tracks:
            for before, after in pairwise(list(track)):
                gap = after - before - 1
                if not gap or (self.longest is not None and gap > self.longest):
                    continue
                mask = track[before]
                step = (track[after].centroid - mask.centroid) / (gap + 1)
                for frame in range(before + 1, after):
                    right, down = (step * (frame - before)).round().astype(int).tolist()
                    if moved := mask.moved(right, down, size):
                        track[frame] = moved
        return tracks


@dataclass
class DropShort(Refiner):
    frames: int = 5  # tracks with fewer go

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        return [track for track in tracks if len(track) >= self.frames]
