"""The layout and colours of a colour sensor's packed bytes."""

from typing import Annotated

import msgspec

from evaluator import limits

WHITE = 2**12 - 1
Side = Annotated[int, msgspec.Meta(ge=4, le=limits.FRAME_SIDE, multiple_of=2)]
Scale = Annotated[float, msgspec.Meta(ge=0.9, le=1.1)]
Triple = tuple[float, float, float]


class RawFormat(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a sensor's bytes become colours. The defaults are Sony's IMX477 with binning."""

    width: Side = 2028
    height: Side = 1520
    stride: int | None = None  # bytes from row to row; by default the next multiple of 32
    pattern: Annotated[str, msgspec.Meta(pattern="(?i)^(BGGR|GBRG|GRBG|RGGB)$")] = "BGGR"
    black_level: Annotated[int, msgspec.Meta(ge=0, lt=WHITE)] = 256
    matrix: tuple[Triple, Triple, Triple] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))  # white balance too
    gamma: Annotated[float, msgspec.Meta(gt=0)] = 2.2
    crop: tuple[Side, Side] = (2000, 1500)  # width and height, from the middle
    red_scale: Scale = 1  # how much larger the lens draws red than green
    blue_scale: Scale = 1

    def __post_init__(self) -> None:
        if self.row_bytes < self.width * 3 // 2:
            raise ValueError(
                f"a row of {self.width} pixels needs a stride of {self.width * 3 // 2}"
            )
        if self.crop[0] > self.width or self.crop[1] > self.height:
            raise ValueError(f"`crop` must lie within {self.width}x{self.height}")

    @property
    def row_bytes(self) -> int:
        return self.stride or -(-self.width * 3 // 64) * 32

    @property
    def frame_bytes(self) -> int:
        return self.row_bytes * self.height
