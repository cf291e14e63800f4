"""Ground truth: loaded once, and prepared once for each protocol."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evaluator import formats
from evaluator.errors import InvalidInput, Problems, shown
from evaluator.formats.events import masks as event_masks
from evaluator.formats.events.format import EventLabels
from evaluator.formats.files import Source
from evaluator.geometry import filters, likeness
from evaluator.geometry.rows import IGNORE_REGION
from evaluator.geometry.tracks import Tracks, decode_rows
from evaluator.manifest import Manifest, Sequence, id_key
from evaluator.protocols import Protocol, protocol_named


@dataclass(frozen=True)
class Labels:
    """One sequence as a protocol sees it."""

    by_category: dict[int, Tracks]  # only those that it has
    nothing: Tracks  # stands for any other category
    ignore_regions: Tracks | None


class GroundTruth:
    def __init__(
        self, manifest: Manifest, tracks: dict[str, Tracks], events: dict[str, EventLabels],
        warnings: list[str],
    ) -> None:  # fmt: skip
        self.manifest = manifest
        self.warnings = warnings  # they tell of the labels, so participants must not get them
        self.events = events  # empty, unless the format is `events`
        self._tracks = tracks
        self._labels: dict[str, dict[str, Labels]] = {}

    @property
    def is_mousesis_text(self) -> bool:
        return any(tracks.is_text.any() for tracks in self._tracks.values())

    def summary(self) -> list[dict[str, Any]]:
        """Each sequence's counts, for organizers, and a fingerprint of its masks."""
        rows = []
        for name, tracks in self._tracks.items():
            ids = tracks.ids[(tracks.categories != IGNORE_REGION) & (tracks.areas > 0)]
            counts = {"tracks": len(np.unique(ids)), "masks": len(ids)}
            rows.append({"sequence": name, **counts, "fingerprint": _fingerprint(name, tracks)})
        return rows

    def sketches(self) -> likeness.Sketches:
        """Samples of each sequence's masks, which recognize it even after a correction."""
        return {
            one.id: likeness.sketch(self._tracks[one.id], one.first_frame)
            for one in self.manifest.sequences
        }

    def labels(self, protocol: str) -> dict[str, Labels]:
        """Each sequence as the protocol sees it. Raises `InvalidInput` if its rules refuse."""
        if protocol not in self._labels:
            rules = protocol_named(protocol, self.manifest.format)
            with _blame_the_truth():
                self._labels[protocol] = {
                    sequence.id: self._prepare(sequence, rules)
                    for sequence in self.manifest.sequences
                }
        return self._labels[protocol]

    def _prepare(self, sequence: Sequence, protocol: Protocol) -> Labels:
        tracks = self._tracks[sequence.id]
        if protocol.exclusive_masks:
            filters.refuse_overlaps(tracks, partial(_place, sequence, tracks))
        if protocol.runs_as_rectangles:
            tracks = filters.runs_as_rectangles(tracks)
        tracks = filters.scored_masks(tracks, sequence, protocol)
        by_category = {number: tracks.of_category(number) for number in tracks.category_numbers()}
        regions = by_category.pop(IGNORE_REGION, None)
        return Labels(
            by_category,
            tracks.of_category(len(self.manifest.categories)),
            filters.disjoint(regions) if protocol.ignore_regions and regions else None,
        )


def load_ground_truth(source: Source) -> GroundTruth:
    """Read ground truth of any format from a path, bytes or a binary file."""
    events: dict[str, EventLabels] = {}
    warnings: dict[str, Problems] = {}

    def decode(sequence: Sequence, read: Any) -> Tracks:
        if not isinstance(read, EventLabels):
            warnings[sequence.id] = read.warnings
            return decode_rows(read)
        events[sequence.id] = read
        return event_masks.as_tracks(read.instances, read, sequence.id)

    with _blame_the_truth():
        contents = formats.read_truth(source)
        tracks = contents.map(decode)
    lines = Problems.joined(warnings[name] for name in tracks if name in warnings)
    return GroundTruth(contents.manifest, tracks, events, [f"Ground truth: {one}" for one in lines])


@contextmanager
def _blame_the_truth() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(*(f"Ground truth: {problem}" for problem in error.args)) from None


def _place(sequence: Sequence, tracks: Tracks, row: int) -> str:
    frame = tracks.frames[tracks.rows == row][0]
    number = (tracks.rows[tracks.frames == frame] < row).sum() + 1
    return f"Sequence {shown(sequence.id)}, frame {frame}, mask number {number} of the frame"


def _fingerprint(name: str, tracks: Tracks) -> str:
    """Independent of the encoding, and of the order and ids of tracks."""
    masks = np.column_stack([tracks.frames, tracks.areas, tracks.boxes]).astype("<i8")
    return hashlib.sha256(id_key(name).encode() + np.unique(masks, axis=0).tobytes()).hexdigest()
