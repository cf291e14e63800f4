"""The `segmentations` of JSON tracks become rows."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from typing import Annotated, Any

import msgspec
import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats.contents import Reading, size_problem
from evaluator.formats.json import identities
from evaluator.formats.json.documents import Track
from evaluator.geometry import rle
from evaluator.geometry.encoding import encode_lists
from evaluator.geometry.rows import Listing, Rows
from evaluator.manifest import Sequence, id_key

Numbered = tuple[int, Track]  # with its place in the file's list
Masks = tuple[list[int], list[str]]  # the frames in which a track has one, and their counts

MASK_FORM = (
    'Each entry must be null, {"size": [height, width], "counts": RLE}, '
    "or polygons as [[x, y, x, y, ...]]."
)
NO_POLYGON = "no polygon has three points, so the object counts as absent. Is this a box?"
NO_SCORE = "the track needs a finite number as its `score`, by which this protocol orders tracks."
DECODED_AT_ONCE = 2**26  # bytes of a sequence; past them, each mask is measured before the next


class Mask(msgspec.Struct, gc=False):
    counts: str | list[int] | None
    size: tuple[int, int] | None = None


decode_entry = msgspec.json.Decoder(Mask | list[list[float]] | None, strict=False).decode
split_entries = msgspec.json.Decoder(list[msgspec.Raw]).decode
NULL = msgspec.Raw(b"null")
TEXT = Annotated[str, msgspec.Meta(min_length=1)]


@lru_cache(maxsize=64)
def _usual_decoder(size: tuple[int, int], counts: Any) -> Callable[[msgspec.Raw], list[Any]]:
    """For the tracks of nearly every file: null, or `counts` of one type at the frame's size."""
    height, width = (Annotated[int, msgspec.Meta(ge=side, le=side)] for side in size)
    fields: Any = [("size", tuple.__class_getitem__((height, width))), ("counts", counts)]
    mask: Any = msgspec.defstruct("Usual", fields, gc=False)
    return msgspec.json.Decoder(list[mask | None]).decode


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
        self.decode_texts = _usual_decoder(self.size, TEXT)
        self.skipped = rle.empty_mask(self.size) if reading.skips_empty_masks else ""
        self.keeps_scores = reading.needs_scores or reading.drops_nothing
        self.runs = 0  # of the masks that were measured
        self.frames: list[int] = []  # for each mask
        self.counts: list[str] = []
        self.lengths: list[int] = []  # for each track
        self.categories: list[int] = []
        self.scores: list[float] = []
        self.problems, self.warnings = Problems(), Problems()

    def rows(self, are_labels: bool) -> Rows:
        for track_id in range(len(self.tracks)):
            self._read(track_id)
            if self._is_sure_to_be_refused():
                break
        ids = np.repeat(np.arange(len(self.lengths)), self.lengths)
        rows = Rows(
            size=self.size,
            frames=np.array(self.frames, np.int64) + self.sequence.first_frame,
            ids=ids,
            given_ids=[self._given_id(track, number) for number, track in self.tracks],
            categories=np.array(self.categories, np.int64)[ids],
            counts=self.counts,
            place=lambda row: self._place(ids[row], self.frames[row]),
            problems=self.problems,
            warnings=self.warnings,
            scores=np.array(self.scores, float)[ids],
            listing=self._listing() if are_labels or self.keeps_scores else None,
        )
        tracks = [track for _, track in self.tracks]
        if are_labels:
            return identities.join_parts(rows, tracks, self.sequence)
        identities.warn_of_shared_ids(rows, tracks, self.sequence)
        return rows

    def _listing(self) -> Listing:
        read = [track for _, track in self.tracks[: len(self.categories)]]
        return Listing(
            np.arange(len(read)),
            np.array(self.categories, np.int64),
            np.array(self.scores, float),
            np.array([track.is_crowd for track in read], bool),
        )

    def _read(self, track_id: int) -> None:
        track, category, score = self.tracks[track_id][1], 0, math.nan
        frames: list[int] = []
        try:
            frames, counts = self._masks(track_id, track.segmentations)
            if not frames and _has_boxes_only(track):
                raise InvalidInput(f"the track has boxes only, and no masks. {MASK_FORM}")
            if self.skipped in counts:
                kept = [one != self.skipped for one in counts]
                frames, counts = list(compress(frames, kept)), list(compress(counts, kept))
            self.frames += frames
            self.counts += counts
            category = self._category(track)
            score = track.confidence if track.score else math.nan
            if self.reading.needs_scores and not math.isfinite(score):
                raise InvalidInput(NO_SCORE)
            if self.reading.needs_ids and track.instance_id is None and track.id is None:
                raise InvalidInput("the track needs an `instance_id`, since ids count here.")
        except InvalidInput as error:
            self.problems.add(self._place(track_id), str(error))
        self.lengths.append(len(frames))
        self.categories.append(category)
        self.scores.append(score)

    def _masks(self, track_id: int, raw: msgspec.Raw) -> Masks:
        if not raw:
            raise InvalidInput(
                "the track has no `segmentations`. Masks are scored, so boxes only will not do."
            )
        if not self.is_large and (usual := self._usual(self.decode_texts, raw) or self._lists(raw)):
            return usual
        try:
            entries = self._of_right_length(split_entries(raw))
        except msgspec.ValidationError as error:
            raise InvalidInput(_shape_problem(error)) from None
        found = {}
        for frame, entry in enumerate(entries):
            if entry != NULL and not self.problems.is_full:
                found[frame] = self._counts(entry, track_id, frame)
        return list(compress(found, found.values())), list(filter(None, found.values()))

    def _lists(self, raw: msgspec.Raw) -> Masks | None:
        """As YouTube-VIS writes its labels. They never become Python numbers."""
        if not (found := self._usual(_usual_decoder(self.size, msgspec.Raw), raw)):
            return None
        frames, lists = found
        counts = encode_lists(b"".join(lists), len(lists), self.size[0] * self.size[1])
        return (frames, counts) if counts else None

    def _usual(self, decode: Any, raw: msgspec.Raw) -> tuple[list[int], list[Any]] | None:
        try:
            masks = self._of_right_length(decode(raw))
        except msgspec.ValidationError:
            return None
        frames = list(compress(self.frame_numbers, masks))
        return frames, [masks[frame].counts for frame in frames]

    def _of_right_length(self, entries: list[Any]) -> list[Any]:
        if not self.length - self.reading.spare_frames <= len(entries) <= self.length:
            raise InvalidInput(
                f"`segmentations` has {len(entries)} entries, but the sequence has {self.length} "
                "frames. Give one entry per frame, with null where the object is absent."
            )
        return entries

    def _counts(self, entry: msgspec.Raw, track_id: int, frame: int) -> str:
        """Of an entry in any form. It can grow as it is read, so its runs are counted at once."""
        try:
            counts, runs = _counts_of(entry, self.size)
            self.runs += runs * self.reading.limits_runs
            if self.reading.limits_runs and runs > limits.RUNS_PER_MASK:
                raise InvalidInput(rle.TOO_MANY_IN_MASK)
            if self.runs > limits.RUNS_PER_SEQUENCE:
                raise InvalidInput(rle.TOO_MANY_IN_SEQUENCE)
            if not counts and re.match(rb"\[\s*\[\s*[-\d]", entry):
                self.warnings.add(self._place(track_id, frame), NO_POLYGON)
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

    def _given_id(self, track: Track, place: int) -> object:
        """An `id` is unique in a file of labels, and so seldom the object's own."""
        is_own = self.reading.needs_ids or self.reading.drops_nothing
        ids = (track.instance_id, track.id) if is_own else (track.id, track.instance_id)
        return next(one for one in (*ids, place) if one is not None)

    def _is_sure_to_be_refused(self) -> bool:
        return self.problems.is_full or len(self.frames) > limits.MASKS_PER_FRAME * self.length

    def _place(self, track_id: int, frame: object = None) -> str:
        number, track = self.tracks[track_id]
        label = "" if track.instance_id is None else f" (instance_id {shown(track.instance_id)})"
        where = f"Sequence {shown(self.sequence.id)}, track {number}{label}"
        return where if frame is None else f"{where}, frame {frame}"


def _has_boxes_only(track: Track) -> bool:
    return bool(re.search(rb"[1-9]", track.bboxes)) and not re.search(
        rb"[{\d]", track.segmentations
    )


def _counts_of(entry: msgspec.Raw, size: tuple[int, int]) -> tuple[str, int]:
    """The counts as text, which is empty for an absent object, and how many runs they cost."""
    mask = decode_entry(entry)
    if isinstance(mask, list):
        return rle.draw_polygons(mask, size)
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
    cause = message.replace("`$.", "`")
    return f"`segmentations` is malformed ({shown(cause, 200)}). {MASK_FORM}"
