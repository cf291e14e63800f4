"""Whether two sequences are the same, whatever they and their tracks are called."""

from collections import Counter, defaultdict

import numpy as np

from evaluator.geometry.tracks import Tracks
from evaluator.manifest import id_key
from evaluator.support.arrays import Array

Sketch = list[int]  # the smallest hashes of a sequence's masks, in order
Sketches = dict[str, Sketch]  # by sequence

SAMPLED = 128
FEWEST = 3  # equal masks, to take sequences of different names for the same


def sketch(tracks: Tracks, first_frame: int) -> Sketch:
    """A sample of hashes of each mask's frame, area and box, which no encoding changes."""
    smallest: Sketch = _hashes(tracks.areas, tracks.boxes, tracks.frames - first_frame)[
        :SAMPLED
    ].tolist()
    return smallest


def shapes(areas: Array, boxes: Array) -> Array:
    """A hash of each mask, whatever its frame."""
    return _hashes(areas, boxes, np.zeros(len(areas)))


def _hashes(areas: Array, boxes: Array, frames: Array) -> Array:
    facts = np.column_stack([frames, areas, boxes])[areas > 0].astype(np.int64)
    hashes = np.zeros(len(facts), np.uint64)
    for column in facts.astype(np.uint64).T:
        hashes = (hashes + column + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.unique(hashes)


def same_sequences(ours: Sketches, theirs: Sketches) -> dict[str, list[str]]:
    """For each of our sequences, those of theirs with which it shares most of its masks.

    That is half or more of the masks of the smaller. Two sequences that both sides have under their
    own names stay two, however alike.
    """
    owners = defaultdict(list)
    for name, hashes in theirs.items():
        for one in hashes:
            owners[one].append(name)
    found = {}
    for name, hashes in ours.items():
        shared = Counter(other for one in hashes for other in owners.get(one, ()))
        alike = [
            other for other, n in shared.items() if 2 * n >= _comparable(hashes, theirs[other])
        ]
        found[name] = [one for one in alike if shared[one] >= FEWEST or id_key(one) == id_key(name)]
    paired = {id_key(name) for name, same in found.items() if id_key(name) in map(id_key, same)}
    return {
        name: [
            one
            for one in same
            if id_key(one) == id_key(name) or {id_key(one), id_key(name)} - paired
        ]
        for name, same in found.items()
    }


def _comparable(one: Sketch, other: Sketch) -> int:
    """How many masks the smaller has among the hashes that both samples cover."""
    highest = min(side[-1] if len(side) == SAMPLED else 2**64 for side in (one, other))
    return min(sum(value <= highest for value in side) for side in (one, other))
