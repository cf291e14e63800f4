"""The `segmentations` of JSON tracks become rows."""

import re
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from evaluator import limits
from evaluator.errors import MAX_PROBLEMS, InvalidInput, listed, shown
from evaluator.formats.rows import Rows, size_problem
from evaluator.manifest import Manifest, Sequence, id_key
from evaluator.rle import compress_counts

MASK_FORM = 'Each entry must be null or {"size": [height, width], "counts": RLE}.'


class SequenceId(str):
    """A type of its own, so that the decoder calls back once per track."""


class Track(msgspec.Struct, gc=False):
    video_id: SequenceId
    category_id: int | float | str | None = None
    instance_id: Any = None
    id: Any = None
    segmentations: msgspec.Raw = msgspec.Raw()
    bboxes: msgspec.Raw = msgspec.Raw()


class Mask(msgspec.Struct, gc=False):
    counts: str | list[int] | None
    size: tuple[int, int] | None = None


decode_masks = msgspec.json.Decoder(list[Mask | None], strict=False).decode


def read_rows(
    tracks: list[tuple[int, Track]], sequence: Sequence, manifest: Manifest, spare_frames: int = 0
) -> Rows:
    """Read one sequence's tracks, each given with its place in the file's list."""
    reader = _Reader(tracks, sequence, manifest, spare_frames)
    for track_id in range(len(tracks)):
        reader.read(track_id)
        if reader.is_sure_to_be_refused():
            break
    return reader.rows()


class _Reader:
    def __init__(
        self, tracks: list[tuple[int, Track]], sequence: Sequence, manifest: Manifest, spare: int
    ) -> None:
        assert sequence.size is not None and sequence.length is not None
        self.tracks, self.sequence, self.manifest, self.spare_frames = (
            tracks,
            sequence,
            manifest,
            spare,
        )
        self.size, self.length = sequence.size, sequence.length
        self.category_numbers = manifest.category_numbers()
        self.frame_numbers = list(range(self.length if tracks else 0))  # quicker than a range
        self.frames: list[int] = []  # for each mask
        self.counts: list[str] = []
        self.lengths: list[int] = []  # for each track
        self.categories: list[int] = []
        self.problems: list[str] = []

    def read(self, track_id: int) -> None:
        track, before, category = self.tracks[track_id][1], len(self.frames), 0
        try:
            masks = _masks_of(track, self.length, self.spare_frames)
            self._add_masks(track_id, masks)
            if len(self.frames) == before and not any(masks) and re.search(rb"[1-9]", track.bboxes):
                raise InvalidInput(f"the track has boxes only, and no masks. {MASK_FORM}")
            category = _category_of(track, self.category_numbers, self.manifest)
        except InvalidInput as error:
            self.problems.append(f"{self.place(track_id)}: {error}")
        except msgspec.ValidationError as error:
            frame = re.search(r"`\$\[(\d+)\]", str(error))
            place = self.place(track_id, frame and frame[1])
            self.problems.append(f"{place}: {_shape_problem(str(error))} {MASK_FORM}")
        self.lengths.append(len(self.frames) - before)
        self.categories.append(category)

    def _add_masks(self, track_id: int, masks: list[Any]) -> None:
        size, frames, counts = self.size, self.frames, self.counts
        for frame in compress(self.frame_numbers, masks):
            mask = masks[frame]
            encoded = mask.counts
            if mask.size != size or not isinstance(encoded, str):
                try:
                    encoded = _unusual_counts(mask, size)
                except InvalidInput as error:
                    self.problems.append(f"{self.place(track_id, frame)}: {error}")
                    encoded = ""
                if self.is_sure_to_be_refused():
                    return
            if encoded:
                frames.append(frame)
                counts.append(encoded)

    def is_sure_to_be_refused(self) -> bool:
        is_crowded = len(self.frames) > limits.MASKS_PER_FRAME * self.length
        return is_crowded or len(self.problems) > MAX_PROBLEMS

    def place(self, track_id: int, frame: object = None) -> str:
        number, track = self.tracks[track_id]
        label = "" if track.instance_id is None else f" (instance_id {shown(track.instance_id)})"
        where = f"Sequence {shown(self.sequence.id)}, track {number}{label}"
        return where if frame is None else f"{where}, frame {frame}"

    def rows(self) -> Rows:
        ids = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return Rows(
            size=self.size,
            frames=np.array(self.frames, np.int64),
            ids=ids,
            given_ids=[_given_id(track, number) for number, track in self.tracks],
            categories=np.array(self.categories, np.int64)[ids],
            counts=self.counts,
            place=lambda row: self.place(ids[row], self.frames[row]),
            problems=self.problems,
            warnings=_shared_id_warnings(self.tracks, self.sequence),
        )


def _given_id(track: Track, place: int) -> object:
    if track.id is not None:
        return track.id
    return place if track.instance_id is None else track.instance_id


def _masks_of(track: Track, length: int, spare_frames: int) -> list[Mask | None]:
    if not track.segmentations:
        raise InvalidInput(
            "the track has no `segmentations`. Masks are scored, so boxes only will not do."
        )
    masks = decode_masks(track.segmentations)
    if not length - spare_frames <= len(masks) <= length:
        raise InvalidInput(
            f"`segmentations` has {len(masks)} entries, but the sequence has {length} frames. "
            "Give one entry per frame, with null where the object is absent."
        )
    return masks


def _category_of(track: Track, numbers: dict[str, int], manifest: Manifest) -> int:
    if track.category_id is None and len(numbers) == 1:
        return 0
    number = numbers.get(id_key(track.category_id))
    if number is None:
        known = listed(f"{key} ({name})" for key, name in manifest.categories.items())
        given = "missing" if track.category_id is None else f"{shown(track.category_id)} is unknown"
        raise InvalidInput(f"category_id {given}. Use one of: {known}.")
    return number


def _unusual_counts(mask: Mask, size: tuple[int, int]) -> str:
    """The counts as text, which is empty for an absent object."""
    if mask.counts is None or mask.counts == "":
        return ""
    if mask.size is None:
        raise InvalidInput(f"the mask has no `size`. {MASK_FORM}")
    if mask.size != size:
        raise InvalidInput(size_problem(mask.size, size))
    return mask.counts if isinstance(mask.counts, str) else compress_counts(mask.counts, size)


def _shape_problem(message: str) -> str:
    if "Expected `object | null`, got `array`" in message:
        return "found a polygon or a box, but only run-length masks are scored."
    if "got `array` - at" in message and ".counts" in message:
        return "`counts` holds a polygon, but only run-length masks are scored."
    cause = message.replace("`$", "`segmentations")
    return f"`segmentations` is malformed ({shown(cause, 200)})."


def _shared_id_warnings(tracks: list[tuple[int, Track]], sequence: Sequence) -> list[str]:
    seen: set[str] = set()
    shared: dict[str, None] = {}
    for _, track in tracks:
        if track.instance_id is not None:
            key = id_key(track.instance_id)
            if key in seen:
                shared[key] = None
            seen.add(key)
    if not shared:
        return []
    return [
        f"Sequence {shown(sequence.id)}: several tracks have instance_id {listed(shared)}. "
        "They are scored as separate tracks; join them if they follow one object."
    ]
