"""The `segmentations` of JSON tracks become rows."""

import re
from itertools import compress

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
    instance_id: object = None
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
    assert sequence.size is not None and sequence.length is not None
    size = sequence.size
    category_numbers = manifest.category_numbers()
    frame_numbers = list(range(sequence.length if tracks else 0))  # quicker to pass than a range
    frames: list[int] = []
    counts: list[str] = []
    lengths: list[int] = []
    categories: list[int] = []
    problems: list[str] = []

    def place(track_id: int, frame: object = None) -> str:
        number, track = tracks[track_id]
        label = "" if track.instance_id is None else f" (instance_id {shown(track.instance_id)})"
        where = f"Sequence {shown(sequence.id)}, track {number}{label}"
        return where if frame is None else f"{where}, frame {frame}"

    for track_id, (_, track) in enumerate(tracks):
        before = len(frames)
        category = 0
        try:
            masks = _masks_of(track, sequence.length, spare_frames)
            for frame in compress(frame_numbers, masks):
                mask: Mask = masks[frame]  # type: ignore[assignment]
                encoded = mask.counts
                try:
                    if mask.size != size or not encoded or not isinstance(encoded, str):
                        encoded = _unusual_counts(mask, size)
                except InvalidInput as error:
                    problems.append(f"{place(track_id, frame)}: {error}")
                    if len(problems) > MAX_PROBLEMS:
                        break
                else:
                    if encoded:
                        frames.append(frame)
                        counts.append(encoded)
            if len(frames) == before and not any(masks) and re.search(rb"[1-9]", track.bboxes):
                raise InvalidInput(f"the track has boxes only, and no masks. {MASK_FORM}")
            category = _category_of(track, category_numbers, manifest)
        except InvalidInput as error:
            problems.append(f"{place(track_id)}: {error}")
        except msgspec.ValidationError as error:
            frame_named = re.search(r"`\$\[(\d+)\]", str(error))
            where = place(track_id, frame_named and frame_named[1])
            problems.append(f"{where}: {_shape_problem(str(error))} {MASK_FORM}")
        lengths.append(len(frames) - before)
        categories.append(category)
        if len(problems) > MAX_PROBLEMS or len(frames) > limits.MASKS_PER_FRAME * sequence.length:
            break

    ids = np.repeat(np.arange(len(lengths)), lengths)
    return Rows(
        size=size,
        frames=np.array(frames, np.int64),
        ids=ids,
        categories=np.array(categories, np.int64)[ids],
        counts=counts,
        place=lambda row: place(ids[row], frames[row]),
        problems=problems,
        warnings=_shared_id_warnings(tracks, sequence),
    )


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
