"""Run-length masks, from text to runs, without ever becoming pixels.

Pixels are numbered from 0 down each column in turn. Decoded masks share one array of `bounds`,
in which each run has two entries: its first pixel, and the one after its last. A mask owns the
entries that its row of `spans` delimits.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput, shown
from evaluator.geometry.encoding import encode
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

# What a parser returns in place of a count.
BAD_CHARACTER, BAD_NUMBER, WRONG_TOTAL, BAD_TEXT, BAD_ORDER, PAST_THE_FRAME = range(-1, -7, -1)
SPACE, ZERO = ord(" "), ord("0")
NOT_LAST = bytes(range(ZERO + 32, 256))  # the characters that do not end a number
ENCODE_AGAIN = "Encode the mask with pycocotools.mask.encode or evaluator.SubmissionWriter."
TOO_MANY_IN_MASK = (
    f"the mask has more than the limit of {limits.RUNS_PER_MASK:,} runs of pixels. "
    "Remove its specks."
)
TOO_MANY_IN_SEQUENCE = (
    f"the sequence has more than the limit of {limits.RUNS_PER_SEQUENCE:,} runs of pixels. "
    "Remove specks, or tracks of low confidence."
)


class Decoded(NamedTuple):
    bounds: Array
    spans: Array
    is_text: Array  # whether a mask was MouseSIS text
    faults: Array  # 0, or what was wrong with a mask


def decode(counts: list[str], lengths: Array, order: Array, pixels: int) -> Decoded:
    """Decode COCO strings and MouseSIS text, in the given order."""
    text = np.frombuffer(_as_bytes("".join(counts)), np.uint8)
    offsets = np.zeros(len(counts) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    decoded = Decoded(
        bounds=np.empty(len(text), np.int32),  # every entry takes at least one character
        spans=np.empty((len(order), 2), np.int64),
        is_text=np.zeros(len(order), bool),
        faults=np.zeros(len(order), np.int8),
    )
    used = _decode_all(text, offsets, order, pixels, *decoded)
    decoded.bounds.resize(used, refcheck=False)
    return decoded


def _as_bytes(text: str) -> bytes:
    """One byte to a character."""
    return (text if text.isascii() else re.sub(r"[^\0-\x7f]", "~", text)).encode()


def count_runs(counts: str) -> int:
    """Counts a mask's runs without decoding them. There is at most one to two characters."""
    if " " in counts[:12]:
        return (counts.count(" ") + 1) // 2
    return len(counts.encode(errors="replace").translate(None, NOT_LAST)) // 2


@lru_cache(maxsize=64)
def empty_mask(size: tuple[int, int]) -> str:
    return compress_counts([size[0] * size[1]], size)


def describe_fault(fault: int, counts: str, size: tuple[int, int]) -> str:
    if counts.startswith(("b'", 'b"')):
        return (
            "`counts` is the printed form of Python bytes (b'...'). "
            "Use counts.decode() in place of str(counts)."
        )
    if fault == BAD_CHARACTER:
        bad = re.search(r"[^0-o]", counts)
        assert bad
        return (
            f"the RLE has the invalid character '{shown(bad[0])}' at position {bad.start()}. "
            + ENCODE_AGAIN
        )
    return {
        BAD_NUMBER: f"the RLE is damaged: a run is negative or cut short. {ENCODE_AGAIN}",
        WRONG_TOTAL: _wrong_total(size),
        BAD_TEXT: (
            "an RLE with spaces is read as `start length start length ...`, but this one has an "
            f"invalid character or an odd count of numbers. {ENCODE_AGAIN}"
        ),
        BAD_ORDER: "the runs overlap or are out of order. Sort them by their start.",
        PAST_THE_FRAME: (
            f"a run ends past the frame's {size[0] * size[1]:,} pixels. "
            "Pixels count from 0, down each column in turn."
        ),
    }[fault]


def compress_counts(counts: list[int], size: tuple[int, int]) -> str:
    """A COCO list of run lengths as a COCO string."""
    if min(counts, default=0) < 0:
        raise InvalidInput(f"`counts` has a negative run. {ENCODE_AGAIN}")
    if sum(counts) != size[0] * size[1]:
        raise InvalidInput(_wrong_total(size))
    bounds = np.cumsum(counts, dtype=np.int32)
    return encode(bounds, np.array([[0, len(bounds) & ~1]]), size[0] * size[1])[0]


def one_pixel(size: tuple[int, int]) -> str:
    return compress_counts([0, 1, size[0] * size[1] - 1], size)


def draw_polygons(polygons: list[list[float]], size: tuple[int, int]) -> tuple[str, int]:
    """The COCO string of their union, and the most runs that outlines so long can have.

    A polygon of under three points has no pixels.
    """
    from pycocotools import mask as coco

    drawn = [points for points in polygons if len(points) >= 6]
    if any(len(points) % 2 for points in polygons):
        raise InvalidInput("a polygon has an odd count of numbers. Write it as [x, y, x, y, ...].")
    if not drawn:
        return "", 0
    corners = [np.reshape(points + points[:2], (-1, 2)) for points in drawn]
    # Drawing takes memory for every pixel of the outline, in the frame or not.
    if not all(np.abs(one).max() <= 2 * limits.FRAME_SIDE for one in corners):  # NaN too
        raise InvalidInput("a polygon has a point far outside the frame. Give x and y in pixels.")
    runs = int(sum(np.abs(np.diff(one, axis=0)).max(axis=1).sum() for one in corners) / 2)
    if runs > limits.RUNS_PER_MASK:
        raise InvalidInput(
            f"the polygons' outline is longer than the limit of {2 * limits.RUNS_PER_MASK:,} "
            "pixels. Simplify it."
        )
    return str(coco.merge(coco.frPyObjects(drawn, *size))["counts"].decode()), runs


def _wrong_total(size: tuple[int, int]) -> str:
    return (
        f"the runs do not add up to the frame's {size[0] * size[1]:,} pixels "
        f"({size[0]} high, {size[1]} wide). {ENCODE_AGAIN}"
    )


@kernel
def _decode_all(
    text: Array, offsets: Array, order: Array, pixels: int,
    bounds: Array, spans: Array, is_text: Array, faults: Array,
) -> int:  # fmt: skip
    used = 0
    for mask in range(len(order)):
        counts = text[offsets[order[mask]] : offsets[order[mask] + 1]]
        for character in counts[:12]:  # text has a space after its first number
            is_text[mask] |= character == SPACE
        if is_text[mask]:
            written = _parse_text(counts, pixels, bounds[used:])
        else:
            written = _parse_coco(counts, pixels, bounds[used:])
        spans[mask, 0] = used
        if written < 0:
            faults[mask] = written
        else:
            used += written
        spans[mask, 1] = used
    return used


@kernel
def _parse_coco(counts: Array, pixels: int, bounds: Array) -> int:
    """Runs alternate, background first. A character holds five bits and a sixth for "more".

    From the fourth on, a run is stored as its difference from the last but one.
    """
    written = position = value = shift = last = last_but_one = 0
    for character in counts:
        code = character - ZERO
        if code & ~63:
            return BAD_CHARACTER
        value |= (code & 31) << shift
        shift += 5
        if code & 32:
            if shift > 35:
                return BAD_NUMBER
            continue
        value -= (code & 16) << (shift - 4)
        if written > 2:
            value += last_but_one
        if value < 0:
            return BAD_NUMBER
        position += value
        if position > pixels:
            return WRONG_TOTAL
        bounds[np.uint64(written)] = position
        written += 1
        last_but_one, last, value, shift = last, value, 0, 0
    if shift:
        return BAD_NUMBER
    return written & ~1 if position == pixels else WRONG_TOTAL


@kernel
def _parse_text(counts: Array, pixels: int, bounds: Array) -> int:
    """MouseSIS text: `start length start length ...`."""
    written = position = value = 0
    in_number = False
    for index in range(len(counts) + 1):
        character = counts[index] if index < len(counts) else SPACE
        if ZERO <= character <= ZERO + 9:
            value = 10 * value + character - ZERO
            in_number = True
            if value > pixels:
                return PAST_THE_FRAME
        elif character > SPACE:
            return BAD_TEXT
        elif in_number:
            if written & 1:
                value += position
            if value < position:
                return BAD_ORDER
            if value > pixels:
                return PAST_THE_FRAME
            bounds[np.uint64(written)] = position = value
            written += 1
            value, in_number = 0, False
    return BAD_TEXT if written & 1 else written
