"""Runs become COCO strings. `rle` describes `bounds` and `spans`."""

from itertools import pairwise

import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

ZERO, SPACE, COMMA, OPEN, CLOSE = b"0 ,[]"
LONGEST_NUMBER = 7  # characters


def encode(bounds: Array, spans: Array, pixels: int) -> list[str]:
    """What pycocotools writes for the same masks."""
    text = np.empty(LONGEST_NUMBER * (len(bounds) + len(spans)), np.uint8)
    offsets = np.zeros(len(spans) + 1, np.int64)
    _encode(bounds, spans, pixels, text, offsets)
    joined = str(text[: offsets[-1]].data, "ascii")
    return [joined[start:end] for start, end in pairwise(offsets.tolist())]


def encode_lists(text: bytes, count: int, pixels: int) -> list[str] | None:
    """`text` is so many JSON lists of run lengths. None, unless all are plain and add up."""
    bounds, spans = np.empty(len(text) // 2, np.int32), np.empty((count, 2), np.int64)
    are_plain = _parse_lists(np.frombuffer(text, np.uint8), pixels, bounds, spans)
    return encode(bounds, spans, pixels) if are_plain else None


@kernel
def _encode(bounds: Array, spans: Array, pixels: int, text: Array, offsets: Array) -> None:
    used = 0
    for mask in range(len(spans)):
        runs = bounds[spans[mask, 0] : spans[mask, 1]]
        position = last = last_but_one = 0
        for number in range(len(runs) + (len(runs) == 0 or runs[-1] < pixels)):
            length = (runs[number] if number < len(runs) else pixels) - position
            value = length - last_but_one if number > 2 else length
            while not -16 <= value < 16:
                text[np.uint64(used)] = ZERO + 32 + (value & 31)
                used, value = used + 1, value >> 5
            text[np.uint64(used)] = ZERO + (value & 31)
            used, position, last_but_one, last = used + 1, position + length, last, length
        offsets[mask + 1] = used


@kernel
def _parse_lists(text: Array, pixels: int, bounds: Array, spans: Array) -> bool:
    mask = used = begin = position = value = 0
    is_open = False
    for character in text:
        if is_open and ZERO <= character <= ZERO + 9:
            value = 10 * value + character - ZERO
            if position + value > pixels:
                return False
        elif is_open and character in (COMMA, CLOSE):
            bounds[np.uint64(used)] = position = position + value
            used, value = used + 1, 0
            if character == CLOSE:
                if position != pixels or mask == len(spans):
                    return False
                used -= (used - begin) & 1
                spans[mask, 0], spans[mask, 1] = begin, used
                mask, begin, position, is_open = mask + 1, used, 0, False
        elif character == OPEN and not is_open:
            is_open = True
        elif character > SPACE:
            return False
    return mask == len(spans)
