"""What the writers of all formats share."""

from collections.abc import Sequence

import numpy as np

from evaluator.errors import InvalidInput, shown
from evaluator.geometry.encoding import encode
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import frame_numbers
from evaluator.support.arrays import Array


def coco_strings(tracks: Tracks) -> list[str]:
    return encode(tracks.bounds, tracks.spans, tracks.size[0] * tracks.size[1])


def whole_ids(tracks: Tracks, allowed: range) -> Array:
    """For each mask: its track's own id if all are distinct and allowed, or else its place."""
    used, places = np.unique(tracks.ids, return_inverse=True)
    own = frame_numbers(str(tracks.given_ids[number]) for number in used) or []
    can_stay = len(set(own)) == len(used) and all(number in allowed for number in own)
    return np.array(own, np.int64)[places] if can_stay else places + 1


def refuse_loss(sequence: str, tracks: Tracks, lost: Sequence[int], title: str) -> None:
    """`lost` are the kinds of region that the format lacks."""
    if np.isin(tracks.categories, lost).any():
        raise InvalidInput(
            f"Sequence {shown(sequence)} has void pixels or ignore regions, "
            f"which would be lost in {title}."
        )
