"""What the writers of all formats share."""

import gzip
import re
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from evaluator.errors import InvalidInput, shown
from evaluator.formats.files import zipped
from evaluator.geometry.encoding import encode
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Sequence, frame_numbers
from evaluator.support.arrays import Array


def coco_strings(tracks: Tracks) -> list[str]:
    return encode(tracks.bounds, tracks.spans, tracks.size[0] * tracks.size[1])


def whole_ids(tracks: Tracks, allowed: range) -> Array:
    """For each mask: its track's own id if all are distinct and allowed, or else its place."""
    used, places = np.unique(tracks.ids, return_inverse=True)
    own = frame_numbers(str(tracks.given_ids[number]) for number in used) or []
    can_stay = len(set(own)) == len(used) and all(number in allowed for number in own)
    return np.array(own, np.int64)[places] if can_stay else places + 1


def refuse_loss(sequence: str, tracks: Tracks, lost: list[int], title: str) -> None:
    """`lost` are the kinds of region that the format lacks."""
    if np.isin(tracks.categories, lost).any():
        raise InvalidInput(
            f"Sequence {shown(sequence)} has void pixels or ignore regions, "
            f"which would be lost in {title}."
        )


def with_length(sequence: Sequence, *frames: Array) -> Sequence:
    """One that states none ends at the last of these frames."""
    if sequence.length is not None:
        return sequence
    last = int(np.concatenate(frames).max(initial=sequence.first_frame))
    return replace(sequence, length=last + 1 - sequence.first_frame)


def as_one_file(files: dict[str, bytes], is_json: bool) -> bytes:
    return b"".join(files.values()) if is_json else zipped(files.items())


def save(files: dict[str, bytes], path: Path, is_json: bool) -> None:
    """JSON is gzipped if the name ends in .gz. Other formats make a zip, or else a folder."""
    suffix = path.suffix.lower()
    if is_json or suffix == ".zip":
        content = as_one_file(files, is_json)
        files = {path.name: gzip.compress(content, 6) if suffix == ".gz" else content}
    elif suffix in (".json", ".gz", ".txt", ".png"):
        raise InvalidInput(f"{path}: this format has many files, so name a .zip or a folder.")
    elif unsafe := [name for name in files if re.search(r"(^|/)[./]|[\\:\0]", name)]:
        raise InvalidInput(f"No file can have the name {shown(unsafe[0])}. Rename the sequence.")
    else:
        files = {f"{path.name}/{name}": content for name, content in files.items()}
    for name, content in files.items():
        (file := path.parent / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
