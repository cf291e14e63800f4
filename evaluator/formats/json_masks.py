"""The `segmentations` of JSON tracks become rows."""

import re
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from evaluator import limits, rle
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats import json_identities
from evaluator.formats.json_documents import Track
from evaluator.formats.rows import Reading, Rows, size_problem
from evaluator.manifest import Sequence, id_key

Numbered = tuple[int, Track]  # with its place in the file's list

MASK_FORM = (
    'Each entry must be null, {"size": [height, width], "counts": RLE}, '
    "or polygons as [[x, y, x, y, ...]]."
)
DECODED_AT_ONCE = 2**26  # bytes of a sequence; past them, each mask is measured before the next


class Mask(msgspec.Struct, gc=False):
    counts: str | list[int] | None
    size: tuple[int, int] | None = None


Entry = Mask | list[list[float]] | None
decode_entry = msgspec.json.Decoder(Entry, strict=False).decode
decode_entries = msgspec.json.Decoder(list[Entry], strict=False).decode
split_entries = msgspec.json.Decoder(list[msgspec.Raw]).decode
NULL = msgspec.Raw(b"null")


class TrackReader:
    """Reads one sequence's tracks."""

    def __init__(
        self, tracks: list[Numbered], sequence: Sequence,
        category_names: dict[str, str], category_numbers: dict[str, int], reading: Reading,
    ) -> None:  # fmt: skip
        assert sequence.size is not None and sequence.length is not None
        self.tracks, self.sequence, self.reading = tracks, sequence, reading
        self.category_names, self.category_numbers = category_names, category_numbers
        self.size, self.length = sequence.size, sequence.length
        self.frame_numbers = list(range(self.length if tracks else 0))  # quicker than a range
        size = sum(len(track.segmentations) for _, track in tracks)
        self.is_large = reading.limits_runs and size > DECODED_AT_ONCE
        self.runs = 0  # of the masks that were measured
        self.frames: list[int] = []  # for each mask
        self.counts: list[str] = []
        self.lengths: list[int] = []  # for each track
        self.categories: list[int] = []
        self.problems = Problems()

    def rows(self, are_labels: bool) -> Rows:
        for track_id in range(len(self.tracks)):
            self._read(track_id)
            if self._is_sure_to_be_refused():
                break
        ids = np.repeat(np.arange(len(self.lengths)), self.lengths)
        rows = Rows(
            size=self.size,
            frames=np.array(self.frames, np.int64),
            ids=ids,
            given_ids=[_given_id(track, number) for number, track in self.tracks],
            categories=np.array(self.categories, np.int64)[ids],
            counts=self.counts,
            place=lambda row: self._place(ids[row], self.frames[row]),
            problems=self.problems,
            warnings=Problems(),
        )
        tracks = [track for _, track in self.tracks]
        if are_labels:
            return json_identities.join_parts(rows, tracks, self.sequence)
        json_identities.warn_of_shared_ids(rows, tracks, self.sequence)
        return rows

    def _read(self, track_id: int) -> None:
        track, before, category = self.tracks[track_id][1], len(self.frames), 0
        try:
            masks = self._entries(track)
            self._add_masks(track_id, masks)
            if len(self.frames) == before and not any(masks) and re.search(rb"[1-9]", track.bboxes):
                raise InvalidInput(f"the track has boxes only, and no masks. {MASK_FORM}")
            category = self._category(track)
        except InvalidInput as error:
            self.problems.add(self._place(track_id), str(error))
        except msgspec.ValidationError as error:
            frame = re.search(r"`\$\[(\d+)\]", str(error))
            self.problems.add(self._place(track_id, frame and frame[1]), _shape_problem(error))
        self.lengths.append(len(self.frames) - before)
        self.categories.append(category)

    def _entries(self, track: Track) -> list[Any]:
        if not track.segmentations:
            raise InvalidInput(
                "the track has no `segmentations`. Masks are scored, so boxes only will not do."
            )
        masks: list[Any] = (
            [None if raw == NULL else raw for raw in split_entries(track.segmentations)]
            if self.is_large
            else decode_entries(track.segmentations)
        )
        if not self.length - self.reading.spare_frames <= len(masks) <= self.length:
            raise InvalidInput(
                f"`segmentations` has {len(masks)} entries, but the sequence has {self.length} "
                "frames. Give one entry per frame, with null where the object is absent."
            )
        return masks

    def _add_masks(self, track_id: int, masks: list[Any]) -> None:
        size, frames, counts = self.size, self.frames, self.counts
        skipped = rle.empty_mask(size) if self.reading.skips_empty_masks else ""
        for frame in compress(self.frame_numbers, masks):
            mask = masks[frame]
            if type(mask) is Mask and mask.size == size and type(mask.counts) is str:
                encoded = mask.counts
            else:
                encoded = self._unusual_counts(mask, track_id, frame)
                if self._is_sure_to_be_refused():
                    return
            if encoded and encoded != skipped:
                frames.append(frame)
                counts.append(encoded)

    def _unusual_counts(self, entry: Any, track_id: int, frame: int) -> str:
        """These can grow as they are read, so their runs are counted on the way."""
        try:
            counts, runs = _counts_of(entry, self.size)
            self.runs += runs * self.reading.limits_runs
            if self.reading.limits_runs and runs > limits.RUNS_PER_MASK:
                raise InvalidInput(rle.TOO_MANY_IN_MASK)
            if self.runs > limits.RUNS_PER_SEQUENCE:
                raise InvalidInput(rle.TOO_MANY_IN_SEQUENCE)
            return counts
        except InvalidInput as error:
            cause = str(error)
        except msgspec.ValidationError as error:
            cause = _shape_problem(error)
        self.problems.add(self._place(track_id, frame), cause)
        self.problems.is_full |= cause in (rle.TOO_MANY_IN_MASK, rle.TOO_MANY_IN_SEQUENCE)
        return ""

    def _category(self, track: Track) -> int:
        if track.category_id is None and len(self.category_numbers) == 1:
            return 0
        number = self.category_numbers.get(id_key(track.category_id))
        if number is None:
            names, given = self.category_names, track.category_id
            known = listed((f"{key} ({name})" for key, name in names.items()), total=len(names))
            fault = "missing" if given is None else f"{shown(repr(given))} is unknown"
            raise InvalidInput(f"category_id {fault}. Use one of: {known}.")
        return number

    def _is_sure_to_be_refused(self) -> bool:
        return self.problems.is_full or len(self.frames) > limits.MASKS_PER_FRAME * self.length

    def _place(self, track_id: int, frame: object = None) -> str:
        number, track = self.tracks[track_id]
        label = "" if track.instance_id is None else f" (instance_id {shown(track.instance_id)})"
        where = f"Sequence {shown(self.sequence.id)}, track {number}{label}"
        return where if frame is None else f"{where}, frame {frame}"


def _given_id(track: Track, place: int) -> object:
    if track.id is not None:
        return track.id
    return place if track.instance_id is None else track.instance_id


def _counts_of(entry: Entry | msgspec.Raw, size: tuple[int, int]) -> tuple[str, int]:
    """The counts as text, which is empty for an absent object, and how many runs they cost."""
    mask = decode_entry(entry) if isinstance(entry, msgspec.Raw) else entry
    if isinstance(mask, list):
        return rle.draw_polygons(mask, size) if any(mask) else ("", 0)
    if mask is None or not mask.counts:
        return "", 0
    if mask.size is None:
        raise InvalidInput(f"the mask has no `size`. {MASK_FORM}")
    if mask.size != size:
        raise InvalidInput(size_problem(mask.size, size))
    if isinstance(mask.counts, str):
        return mask.counts, rle.count_runs(mask.counts)
    return rle.compress_counts(mask.counts, size), len(mask.counts) // 2


def _shape_problem(error: msgspec.ValidationError) -> str:
    message = str(error)
    if re.match(r"Expected `array`, got `(int|float)` - at `\$(\[\d+\])+`", message):
        return f"found a box, or another flat list of numbers. {MASK_FORM}"
    if "got `array` - at" in message and ".counts" in message:
        return f"`counts` holds a polygon. {MASK_FORM}"
    cause = message.replace("`$", "`segmentations")
    return f"`segmentations` is malformed ({shown(cause, 200)}). {MASK_FORM}"
