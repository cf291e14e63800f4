"""The YAML file that describes a rig and its recordings. Paths count from its folder."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from evaluator.errors import InvalidInput, shown
from evaluator.support.text_yaml import load_as_text
from recordings.files.raw_frames import RawFormat
from recordings.labelling.footage import Footage
from recordings.labelling.scenarios import Quality
from recordings.labelling.suits import MOST_COLOURS, Thresholds
from recordings.labelling.timing import Cue

CornerCount = Annotated[int, msgspec.Meta(ge=3, le=100)]
Slug = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,50}$")]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Take(Section, frozen=True):
    """One recording of both cameras."""

    frames: Path
    times: Path
    events: Path
    cue: Cue | None = None  # without one, both clocks are taken to agree


class Suits(Section, frozen=True):
    colours: Annotated[int, msgspec.Meta(ge=1, le=MOST_COLOURS)]
    regions: Path  # in the first recording's frames
    thresholds: Thresholds = Thresholds()
    static_mask: Path | None = None
    grow: Annotated[int, msgspec.Meta(ge=0, le=20)] = 2


class Calibration(Section, frozen=True):
    corners: tuple[CornerCount, CornerCount]
    colour_boards: Path
    event_boards: Path
    ground_points: Path


class Export(Section, frozen=True):
    out: Path
    slug: Slug
    title: str
    labels: Literal["events", "masks"] = "events"
    qualities: tuple[Quality, ...] = (1,)


class Config(Section, frozen=True):
    recordings: Annotated[dict[str, Take], msgspec.Meta(min_length=1)]
    suits: Suits
    calibration: Calibration
    export: Export
    raw: RawFormat = RawFormat()
    scenarios: Path | None = None  # without it, each recording is one sequence of quality 1

    def __post_init__(self) -> None:
        names = [name.casefold() for name in self.recordings]
        for name in names:
            if not re.fullmatch(r"[\w-]{1,40}", name) or names.count(name) > 1:
                raise ValueError(
                    f"the recording `{shown(name)}` needs a name of its own, made of letters, "
                    "digits, - and _"
                )

    def footage(self, path: Path) -> Footage:
        """The colour camera's frames at a path. They are raw if it holds .raw files."""
        is_raw = path.suffix.lower() == ".raw" or any(path.glob("*.[rR][aA][wW]"))
        return Footage(path, self.raw if is_raw else None)


def read_config(path: Path) -> Config:
    def to_path(_: type, name: Any) -> Path:
        return Path(path.parent, name)

    document = load_as_text(path.read_bytes(), path)
    try:
        return msgspec.convert(document, Config, strict=False, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{path}: {error}.") from None
