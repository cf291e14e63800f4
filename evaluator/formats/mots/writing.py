"""Tracks become MOTS text."""

from collections.abc import Iterator, Mapping

import numpy as np

from evaluator.errors import InvalidInput, shown
from evaluator.formats.mots.classes import written_classes
from evaluator.formats.text import NOT_A_SEQUENCE
from evaluator.formats.writing import coco_strings, refuse_loss, whole_ids
from evaluator.geometry.rows import VOID
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest


def write(
    manifest: Manifest, tracks: Mapping[str, Tracks], are_labels: bool
) -> Iterator[tuple[str, bytes]]:
    """A seqmap says where each sequence's frames start and end."""
    classes, ranges = np.array(written_classes(manifest, range(10**9))), []
    for sequence in manifest.sequences:
        own, numbers = tracks[sequence.id], sequence.sparse_numbers
        refuse_loss(sequence.id, own, [VOID], "MOTS text")
        if NOT_A_SEQUENCE.search(f"{sequence.id}.txt"):
            raise InvalidInput(
                f"{shown(sequence.id)}.txt would not be read as a sequence. Rename it."
            )
        if numbers and are_labels:
            raise InvalidInput(
                f"Sequence {shown(sequence.id)} has frames with no labels, which MOTS text cannot "
                "tell from frames with no objects."
            )
        frames = np.array(numbers)[own.frames] if numbers else own.frames
        columns = frames, whole_ids(own, range(10**9)), classes[own.categories]
        rows = zip(*(column.tolist() for column in columns), coco_strings(own), strict=True)
        size = "{} {}".format(*own.size)
        lines = (f"{frame} {track} {kind} {size} {rle}\n" for frame, track, kind, rle in rows)
        yield f"{sequence.id}.txt", "".join(lines).encode()
        if sequence.length:
            first = sequence.first_frame
            last = numbers[-1] if numbers else first + sequence.length - 1
            ranges.append(f"{sequence.id} empty {first} {last}\n")
    if ranges:
        yield "sequences.seqmap", "".join(ranges).encode()
