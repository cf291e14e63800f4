"""Tracks become PNGs."""

import io
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from evaluator.errors import InvalidInput, shown
from evaluator.formats.files import zipped
from evaluator.formats.mots.classes import written_classes
from evaluator.formats.png.values import IGNORE_VALUE, PER_CLASS, VOID_VALUE, tell_classes
from evaluator.formats.writing import refuse_loss, whole_ids
from evaluator.geometry import id_maps
from evaluator.geometry.intersections import intersect
from evaluator.geometry.rows import IGNORE_REGION, VOID
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest, Sequence
from evaluator.support.arrays import Array
from evaluator.support.colours import track_colour

HIGHEST = 2**16 - 1
PALETTE = bytes([0] * 3 + [part for n in range(254) for part in track_colour(n)] + [255] * 3)


def write(
    manifest: Manifest, tracks: Mapping[str, Tracks], are_labels: bool,
    are_prompts: bool = False,
) -> Iterator[tuple[str, bytes]]:  # fmt: skip
    """Prompts have no image for an empty frame."""
    has_classes = tell_classes(manifest) or (are_labels and list(manifest.categories) != ["1"])
    classes = written_classes(manifest, range(1, HIGHEST // PER_CLASS)) if has_classes else None
    for sequence in manifest.sequences:
        own = tracks[sequence.id]
        _refuse_overlaps(sequence, own)
        values = _values(sequence, own, classes, are_labels)
        for frame, path in _paths(sequence):
            masks = slice(*own.frames.searchsorted([frame, frame + 1]))
            if masks.stop > masks.start:
                yield path, encoded(id_maps.paint(own, masks, values))
            elif not are_prompts:
                yield path, _blank(own.size, values.dtype)


def sample(manifest: Manifest) -> bytes:
    """Nothing, in every frame."""
    return zipped(
        (path, _blank(one.size, np.uint8)) for one in manifest.sequences for _, path in _paths(one)
    )


def _paths(sequence: Sequence) -> list[tuple[int, str]]:
    frames = range(sequence.first_frame, sequence.first_frame + (sequence.length or 0))
    names = sequence.frames or [f"{frame:05}" for frame in frames]
    return [(frame, f"{sequence.id}/{name}.png") for frame, name in zip(frames, names, strict=True)]


def _refuse_overlaps(sequence: Sequence, tracks: Tracks) -> None:
    first, second, _ = intersect(tracks, tracks)
    clashes = np.flatnonzero((tracks.categories[first] >= 0) | (tracks.categories[second] >= 0))
    if len(clashes):
        one, other = (tracks.names()[tracks.ids[side[clashes[0]]]] for side in (first, second))
        raise InvalidInput(
            f"Sequence {shown(sequence.id)}, frame {tracks.frames[first[clashes[0]]]}: the masks "
            f"of tracks {one} and {other} overlap, and a PNG has one id for each pixel."
        )


def _values(
    sequence: Sequence, tracks: Tracks, classes: list[int] | None, are_labels: bool
) -> Array:
    refuse_loss(sequence.id, tracks, [VOID] if classes else [IGNORE_REGION], "these PNGs")
    values = np.full(len(tracks), IGNORE_VALUE if classes else VOID_VALUE)
    for number in np.unique(tracks.categories[tracks.categories >= 0]).tolist():
        own = tracks.categories == number
        start = classes[number] * PER_CLASS if classes else 0
        allowed = range(start, start + PER_CLASS) if classes else range(1, HIGHEST + 1)
        ids = whole_ids(tracks.where(own), allowed)
        if are_labels and not classes and ids.min() >= PER_CLASS:  # which would be read as a class
            ids = whole_ids(tracks.where(own), range(0))
        values[own] = ids if ids[0] in allowed else start + ids
        if int(values[own].max()) not in allowed:
            raise InvalidInput(
                f"Sequence {shown(sequence.id)} has more tracks than the {len(allowed) - 1:,} that "
                "these PNGs can tell apart."
            )
    is_deep = classes or (values[tracks.categories >= 0] >= VOID_VALUE).any()
    return values.astype(np.uint16 if is_deep else np.uint8)


def encoded(pixels: Array) -> bytes:
    from PIL import Image

    image, content = Image.fromarray(pixels), io.BytesIO()
    if image.mode == "L":
        image.putpalette(PALETTE)
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()


@lru_cache(maxsize=8)
def _blank(size: tuple[int, int], kind: type) -> bytes:
    return encoded(np.zeros(size, kind))
