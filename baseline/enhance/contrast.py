from dataclasses import dataclass

import recordings
from baseline.stages import Count, Enhancer
from evaluator.support.arrays import Array


@dataclass
class Equalize(Enhancer):
    def enhance(self, image: Array) -> Array:
        return recordings.equalize(image)


@dataclass
class Clahe(Enhancer):
    clip_limit: float = 2.0
    tiles: Count = 8

    def enhance(self, image: Array) -> Array:
        return recordings.clahe(image, self.clip_limit, self.tiles)
