"""Masks and boxes as programs hold them. Whatever NumPy can view will do, such as a CPU tensor."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from evaluator.errors import InvalidInput
from evaluator.geometry import id_maps, rle
from evaluator.geometry.tracks import measure
from evaluator.support.arrays import Array

Size = tuple[int, int]


def encoded(mask: Any, size: Size | None, place: str) -> tuple[Size | None, str]:
    """The size and COCO string of an array, an RLE or polygons. An empty array's is empty."""
    with _at(place):
        if mask is None or (isinstance(mask, list) and not mask):
            return None, ""
        if isinstance(mask, Mapping):
            return _of_rle(mask)
        if size and isinstance(mask, list) and (len(mask), len(mask[0])) != size:
            return size, rle.draw_polygons(mask, size)[0]
        pixels = _image(mask)
        inside = np.ascontiguousarray(pixels, bool)
        if pixels.dtype != bool and inside.any() and not 0 < pixels[inside].min() == pixels.max():
            raise InvalidInput(
                "the mask has several nonzero values. Threshold it, or pick one label."
            )
        return _size(pixels), "".join(id_maps.masks_in(inside.view(np.uint8), most=inside.size)[1])


def masks_of_ids(ids: Any, place: str) -> tuple[Size, dict[int, str]]:
    with _at(place):
        pixels = _image(ids)
        if pixels.min() < 0 or (pixels.dtype.kind == "f" and (pixels % 1).any()):
            raise InvalidInput("ids must be whole numbers from 1 up, and 0 for none.")
        names = np.arange(2**16)
        if pixels.max() >= len(names):
            names = np.union1d(pixels, 0)
            pixels = names.searchsorted(pixels)
        values, counts, _ = id_maps.masks_in(np.ascontiguousarray(pixels, np.uint16))
        return _size(pixels), dict(zip(map(int, names[values]), counts, strict=True))


def checked_box(box: Any, place: str) -> tuple[float, ...]:
    with _at(place):
        numbers = _array(box).astype(float).ravel()
        if len(numbers) != 4 or not np.isfinite(numbers).all() or numbers[2:].min() < 0:
            raise InvalidInput("a box is left, top, width and height, and no size is negative.")
        return tuple(numbers.tolist())


def box_around(counts: str, size: Size, place: str) -> tuple[float, ...] | None:
    found = rle.decode([counts], np.array([len(counts)]), np.zeros(1, np.int64), size[0] * size[1])
    if found.faults[0]:
        raise InvalidInput(f"{place}: {rle.describe_fault(found.faults[0], counts, size)}")
    [area], [[left, top, right, bottom]] = (one.tolist() for one in measure(*found[:2], size[0]))
    return (left, top, right - left, bottom - top) if area else None


def _of_rle(mask: Mapping[str, Any]) -> tuple[Size | None, str]:
    if (counts := mask.get("counts")) is None or not len(counts):
        return None, ""
    if len(mask.get("size", ())) != 2:
        raise InvalidInput("an RLE needs a `size` of [height, width].")
    size = int(mask["size"][0]), int(mask["size"][1])
    if isinstance(counts, bytes | str):
        return size, counts.decode("latin-1") if isinstance(counts, bytes) else counts
    return size, rle.compress_counts(list(map(int, counts)), size)


def _array(value: Any) -> Array:
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidInput(
            f"NumPy cannot read this. For a tensor, add .detach().cpu() ({error})"
        ) from None


def _image(value: Any) -> Array:
    pixels = _array(value)
    if pixels.ndim < 2 or not pixels.size or np.prod(pixels.shape[:-2]) != 1:
        raise InvalidInput(f"a mask has the shape (height, width), not {pixels.shape}.")
    return pixels.reshape(pixels.shape[-2:])


def _size(pixels: Array) -> Size:
    return pixels.shape[0], pixels.shape[1]


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None
