"""Masks become a submission file."""

import gzip
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from pycocotools import mask as coco

from evaluator.errors import InvalidInput, listed
from evaluator.manifest import id_key


class SubmissionWriter:
    """Collects masks in any order, keeping only their run lengths.

    `lengths` gives each sequence's number of frames.
    """

    def __init__(self, lengths: Mapping[Any, int]) -> None:
        self._sequences = {id_key(name): (str(name), length) for name, length in lengths.items()}
        self._tracks: dict[tuple[str, str, int], dict[str, Any]] = {}

    def add(
        self,
        sequence: str | int,
        frame: int,
        track: str | int,
        mask: ArrayLike | dict[str, Any],
        category: int = 1,
    ) -> None:
        """Add a binary (height, width) mask, or a COCO RLE. Frames count from 0.

        A binary mask with no pixels is left out.
        """
        place = f"Sequence {sequence}, track {track}, frame {frame}"
        if id_key(sequence) not in self._sequences:
            known = listed(name for name, _ in self._sequences.values())
            raise InvalidInput(f"{place}: the sequence is not one of {known}.")
        name, length = self._sequences[id_key(sequence)]
        if not 0 <= frame < length:
            raise InvalidInput(f"{place}: frames run from 0 to {length - 1}.")
        encoded = _as_text(mask) if isinstance(mask, dict) else _encode(np.asarray(mask), place)
        if encoded is None:
            return
        key = name, id_key(track), int(category)
        if key not in self._tracks:
            self._tracks[key] = {
                "video_id": name,
                "score": 1.0,
                "instance_id": track if isinstance(track, str) else int(track),
                "category_id": int(category),
                "segmentations": [None] * length,
            }
        masks = self._tracks[key]["segmentations"]
        if masks[frame]:
            raise InvalidInput(f"{place}: the track already has a mask in this frame.")
        masks[frame] = encoded

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(list(self._tracks.values()))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, gzipped if the name ends in .gz."""
        data = self.to_bytes()
        Path(path).write_bytes(gzip.compress(data, 6) if Path(path).suffix == ".gz" else data)


def _encode(mask: np.ndarray, place: str) -> dict[str, Any] | None:
    if mask.ndim != 2:
        raise InvalidInput(f"{place}: a mask has the shape (height, width), not {mask.shape}.")
    pixels = mask.astype(bool, order="F", copy=False)
    if not pixels.any():
        return None
    if mask.dtype != bool and not 0 < mask[pixels].min() == mask.max():
        raise InvalidInput(
            f"{place}: the mask has several nonzero values. Threshold it, or pick one label."
        )
    return _as_text(coco.encode(pixels.view(np.uint8)))


def _as_text(rle: dict[str, Any]) -> dict[str, Any]:
    counts = rle["counts"]
    size = list(map(int, rle["size"]))
    return {"size": size, "counts": counts.decode() if isinstance(counts, bytes) else counts}
