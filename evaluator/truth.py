"""Ground truth: loaded once, and prepared once for each protocol."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from evaluator import formats
from evaluator.errors import InvalidInput, Problems, shown
from evaluator.formats.events import masks as event_masks
from evaluator.formats.events.format import EventLabels
from evaluator.formats.files import Source, zipped
from evaluator.formats.png import writing as png_writing
from evaluator.geometry import filters, likeness
from evaluator.geometry.rows import IGNORE_REGION, VOID
from evaluator.geometry.tracks import Tracks, decode_rows
from evaluator.manifest import Manifest, Sequence, id_key
from evaluator.protocols import PROTOCOLS, Protocol, protocol_named
from evaluator.support.arrays import Array


@dataclass(frozen=True)
class Labels:
    """One sequence as a protocol sees it."""

    by_category: dict[int, Tracks]  # only those that it has
    nothing: Tracks  # stands for any other category
    ignore_regions: Tracks | None
    void: Tracks | None
    with_distractors: Tracks | None  # all its boxes


class GroundTruth:
    def __init__(
        self, manifest: Manifest, tracks: dict[str, Tracks], events: dict[str, EventLabels],
        warnings: list[str],
    ) -> None:  # fmt: skip
        self.manifest = manifest
        self.warnings = warnings  # they tell of the labels, so participants must not get them
        self.events = events  # empty, unless the format is `events`
        self.tracks = tracks
        self._labels: dict[str, dict[str, Labels]] = {}

    @property
    def is_mousesis_text(self) -> bool:
        return any(tracks.is_text.any() for tracks in self.tracks.values())

    def summary(self) -> list[dict[str, Any]]:
        """Each sequence's counts, for organizers, and a fingerprint of its masks."""
        rows = []
        for name, tracks in self.tracks.items():
            ids = tracks.ids[(tracks.categories >= 0) & (tracks.areas > 0)]
            counts = {"tracks": len(np.unique(ids)), "masks": len(ids)}
            rows.append({"sequence": name, **counts, "fingerprint": _fingerprint(name, tracks)})
        return rows

    def sketches(self, protocol: str = "") -> likeness.Sketches:
        """Samples of each sequence's masks, which recognize it even after a correction.

        They leave out the masks that this protocol gives to participants.
        """
        return {
            one.id: likeness.sketch(self.withheld(one.id, protocol), one.first_frame)
            for one in self.manifest.sequences
        }

    def withheld(self, sequence: str, protocol: str) -> Tracks:
        tracks = self.tracks[sequence]
        if not (protocol and PROTOCOLS[protocol].gives_first_masks):
            return tracks
        return tracks.where(~tracks.first_masks() & (tracks.categories >= 0))

    def shapes(self, sequences: list[str], protocol: str) -> tuple[Array, Array]:
        """Hashes of the masks that participants lack, and of those that they are given."""
        hidden, given = [], []
        for name in sequences:
            own, tracks = self.withheld(name, protocol), self.tracks[name]
            hidden.append(likeness.shapes(own.areas, own.boxes))
            public = tracks.first_masks() & (own is not tracks)
            given.append(likeness.shapes(tracks.areas[public], tracks.boxes[public]))
        return np.concatenate(hidden), np.concatenate(given)

    def manifest_for(self, protocol: str | None, sequences: Iterable[Any] | None) -> Manifest:
        """What is public under a protocol, by default the format's, of some or all sequences."""
        manifest = self.manifest if sequences is None else self.manifest.only(sequences)
        rules = protocol_named(protocol or manifest.protocol, manifest.format)
        kept = manifest.sequences
        if rules.gives_first_masks:
            kept = tuple(replace(one, objects=_first_frames(self.tracks[one.id])) for one in kept)
        return replace(manifest, protocol=rules.name, sequences=kept)

    def first_masks(self, manifest: Manifest) -> bytes:
        """A zip with each object's first mask, as PNGs under the names of their frames."""
        tracks = {name: one.where(one.first_masks()) for name, one in self.tracks.items()}
        return zipped(png_writing.write(manifest, tracks, False, are_prompts=True))

    def labels(self, protocol: str) -> dict[str, Labels]:
        """Each sequence as the protocol sees it. Raises `InvalidInput` if its rules refuse."""
        if protocol not in self._labels:
            rules = protocol_named(protocol, self.manifest.format)
            with _blame_the_truth():
                if rules.by_object and len(self.manifest.categories) > 1:
                    raise InvalidInput(f"The labels have classes, and {protocol} scores plain ids.")
                self._labels[protocol] = {
                    sequence.id: self._prepare(sequence, rules)
                    for sequence in self.manifest.sequences
                }
        return self._labels[protocol]

    def _prepare(self, sequence: Sequence, protocol: Protocol) -> Labels:
        tracks = self.tracks[sequence.id]
        if protocol.gives_first_masks and (sequence.length or 0) < 3:
            raise InvalidInput(
                f"Sequence {shown(sequence.id)} has no frame to score: {protocol.name} leaves out "
                "the first and the last, and it has no other. Label more frames, or remove it."
            )
        if protocol.exclusive_masks and self.manifest.format != "png":
            filters.refuse_overlaps(tracks, partial(_place, sequence, tracks))
        if protocol.runs_as_rectangles:
            tracks = filters.runs_as_rectangles(tracks)
        tracks = filters.scored_masks(tracks, sequence, protocol)
        by_category = {number: tracks.of_category(number) for number in tracks.category_numbers()}
        regions = tracks.of_category(IGNORE_REGION) if protocol.ignore_regions else None
        return Labels(
            by_category,
            tracks.of_category(len(self.manifest.categories)),
            filters.disjoint(regions) if regions else None,
            tracks.of_category(VOID) if protocol.removes_void else None,
            tracks if protocol.distractors and (tracks.categories < 0).any() else None,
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


def _first_frames(tracks: Tracks) -> dict[str, int]:
    firsts = tracks.where(tracks.first_masks())
    pairs = sorted(zip(firsts.ids.tolist(), firsts.frames.tolist(), strict=True))
    return {str(tracks.given_ids[number]): frame for number, frame in pairs}


def _place(sequence: Sequence, tracks: Tracks, row: int) -> str:
    frame = tracks.frames[tracks.rows == row][0]
    number = (tracks.rows[tracks.frames == frame] < row).sum() + 1
    return f"Sequence {shown(sequence.id)}, frame {frame}, mask number {number} of the frame"


def _fingerprint(name: str, tracks: Tracks) -> str:
    """Independent of the encoding, and of the order and ids of tracks."""
    masks = np.column_stack([tracks.frames, tracks.areas, tracks.boxes]).astype("<i8")
    return hashlib.sha256(id_key(name).encode() + np.unique(masks, axis=0).tobytes()).hexdigest()
