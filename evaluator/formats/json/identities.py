"""What it means when several JSON tracks of a sequence have one id."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evaluator.errors import shown
from evaluator.formats.json.documents import Track
from evaluator.geometry import rle
from evaluator.geometry.rows import Rows
from evaluator.manifest import Sequence, id_key


def warn_of_shared_ids(rows: Rows, tracks: list[Track], sequence: Sequence) -> None:
    """Warns of tracks with one `instance_id`. In a submission they stay apart."""
    uses = Counter(id_key(one.instance_id) for one in tracks if one.instance_id is not None)
    if shared := [key for key, count in uses.items() if count > 1]:
        rows.warnings.add(
            f"Sequence {shown(sequence.id)}",
            f"several tracks have instance_id {shown(shared[0])}. "
            "They are scored as separate tracks; join them if they follow one object.",
            len(shared),
        )


def join_parts(rows: Rows, tracks: list[Track], sequence: Sequence) -> Rows:
    """Joins annotations with one `id` and class into one object, unless they share a frame."""
    uses = Counter(id_key(track.id) for track in tracks if track.id is not None)
    if rows.problems or max(uses.values(), default=0) < 2:
        return rows
    empty = rle.empty_mask(rows.size)
    has_pixels = np.array([counts != empty for counts in rows.counts], bool)
    starts = rows.ids.searchsorted(np.arange(len(tracks) + 1))
    owners = np.arange(len(tracks))
    objects: dict[tuple[str, int], dict[int, set[int]]] = {}  # the frames of each, by its owner
    for number, track in enumerate(tracks):
        own = slice(*starts[number : number + 2])
        if track.id is not None and has_pixels[own].any():
            frames = set(rows.frames[own][has_pixels[own]].tolist())
            rivals = objects.setdefault((id_key(track.id), rows.categories[own][0]), {})
            owner = next((n for n, taken in rivals.items() if taken.isdisjoint(frames)), number)
            rivals.setdefault(owner, set()).update(frames)
            owners[number] = owner
    if apart := [key for (key, _), rivals in objects.items() if len(rivals) > 1]:
        rows.warnings.add(
            f"Sequence {shown(sequence.id)}",
            f"annotations with the id {shown(apart[0])} have masks in the same frame, so they "
            "are scored as separate objects. Give each object an id of its own.",
            len(apart),
        )
    remaining, numbers = np.unique(owners, return_inverse=True)
    ids = numbers[rows.ids]
    # An empty mask of one part must not stand beside the mask of another.
    kept = np.flatnonzero(has_pixels | (np.bincount(numbers) == 1)[ids])
    listing = rows.listing and rows.listing.where(remaining)._replace(ids=np.arange(len(remaining)))
    return replace(
        rows,
        frames=rows.frames[kept],
        ids=ids[kept],
        given_ids=[rows.given_ids[owner] for owner in remaining],
        categories=rows.categories[kept],
        counts=[rows.counts[row] for row in kept],
        place=lambda row: rows.place(kept[row]),
        listing=listing,
        scores=None if rows.scores is None else rows.scores[kept],
    )
