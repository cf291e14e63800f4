"""One sequence's masks and errors, packed for static/viewer.js.

The gzipped bytes are a line of JSON and then the bounds of all runs. Each bound is the difference
from the one a column earlier, in a signed code of 7 bits to the byte, so most take one byte.
"""

import gzip
import math

import msgspec
import numpy as np

from evaluator import limits
from evaluator.diagnosis.errors import Error
from evaluator.diagnosis.matches import Matches
from evaluator.diagnosis.objects import ObjectMatches
from evaluator.diagnosis.whole_tracks import TrackMatches
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Sequence
from evaluator.support.arrays import Array
from evaluator.support.colours import track_colour
from evaluator.support.jit import kernel

AnyMatches = Matches | TrackMatches | ObjectMatches


def pack_masks(sequence: Sequence, classes: list[AnyMatches], errors: list[Error]) -> bytes:
    height, width = sequence.size or _size_shown_by(classes)
    groups, parts, used, end = [], [], 0, sequence.first_frame + (sequence.length or 1)
    for one in classes:
        sides = (True, one.truth, one.is_missed), (False, one.predicted, one.is_false)
        for is_truth, tracks, wrong in sides:
            code, offsets = _code(tracks, height)
            parts.append(code)
            scores = (one.scores, one.found_at)[is_truth] if isinstance(one, TrackMatches) else {}
            groups.append({
                "scores": scores,
                "isTruth": is_truth,
                "boxes": tracks.boxes.round().astype(int).tolist() if tracks.are_boxes else None,
                "names": tracks.names(),
                "colours": [track_colour(number) for number in range(len(tracks.given_ids))],
                "frames": tracks.frames.tolist(),
                "ids": tracks.ids.tolist(),
                "wrong": wrong.astype(int).tolist(),
                "offsets": (offsets + used).tolist(),
            })  # fmt: skip
            used += len(parts[-1])
            end = max(end, int(tracks.frames.max(initial=0)) + 1)
    header: dict[str, object] = {
        "width": width,
        "height": height,
        "first": sequence.first_frame,
        "last": end - 1,
    }
    header["names"] = sequence.frames if sequence.sparse_numbers else None
    line = msgspec.json.encode(header | {"groups": groups, "errors": errors})
    return gzip.compress(b"".join([line, b"\n", *parts]), 1, mtime=0)


def _size_shown_by(classes: list[AnyMatches]) -> tuple[int, int]:
    """For labels that state none. Boxes have none either, so it is how far the true ones reach."""
    if not classes or not classes[0].truth.are_boxes:
        return classes[0].predicted.size if classes else (1, 1)
    corners = (classes[0].truth or classes[0].predicted).boxes
    _, _, width, height = corners.max(axis=0, initial=1).clip(1, limits.FRAME_SIDE).tolist()
    return math.ceil(height), math.ceil(width)


def _code(tracks: Tracks, height: int) -> tuple[bytes, Array]:
    offsets = np.zeros(len(tracks) + 1, np.int64)
    room = np.empty(5 * int(np.diff(tracks.spans).sum()), np.uint8)
    if not tracks.are_boxes:
        _encode(tracks.bounds, tracks.spans, height, room, offsets)
    return room[: offsets[-1]].tobytes(), offsets


@kernel
def _encode(bounds: Array, spans: Array, height: int, room: Array, offsets: Array) -> None:
    used = offsets[0] = 0
    for mask in range(len(spans)):
        last = last_but_one = 0
        for bound in bounds[spans[mask, 0] : spans[mask, 1]]:
            step = bound - last_but_one - height
            code = 2 * step if step >= 0 else -2 * step - 1
            while code > 127:
                room[used] = code & 127 | 128
                used, code = used + 1, code >> 7
            room[used] = code
            used += 1
            last_but_one, last = last, bound
        offsets[mask + 1] = used
