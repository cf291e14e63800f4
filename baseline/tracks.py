"""An object through time."""

import zlib
from collections.abc import Iterator, MutableMapping

import numpy as np

from recordings import Mask

Packed = tuple[int, int, int, int, bytes]  # top, left, height, width, pixels


class Track(MutableMapping[int, Mask]):
    """Masks by frame, in order. They are kept compressed, at a few hundred bytes each."""

    def __init__(self, packed: dict[int, Packed] | None = None) -> None:
        self.packed = packed or {}

    def __setitem__(self, frame: int, mask: Mask) -> None:
        height, width = mask.pixels.shape
        pixels = zlib.compress(np.packbits(mask.pixels).tobytes(), 1)
        self.packed[frame] = mask.top, mask.left, height, width, pixels

    def __getitem__(self, frame: int) -> Mask:
        top, left, height, width, pixels = self.packed[frame]
        bits = np.unpackbits(np.frombuffer(zlib.decompress(pixels), np.uint8), count=height * width)
        return Mask(top, left, bits.view(bool).reshape(height, width))

    def __delitem__(self, frame: int) -> None:
        del self.packed[frame]

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self.packed))

    def __len__(self) -> int:
        return len(self.packed)
