"""The shapes of JSON files: YouTube-VIS style, and COCO-video."""

import math
from typing import Any

import msgspec
from msgspec import Raw, Struct

Id = int | float | str


class SequenceId(str):
    """A type of its own, so that the decoder calls back once per track."""


class Track(Struct, gc=False):
    video_id: SequenceId
    category_id: Id | None = None
    instance_id: Any = None
    id: Any = None
    score: Raw = Raw()
    segmentations: Raw = Raw()
    bboxes: Raw = Raw()
    iscrowd: Any = None

    @property
    def is_crowd(self) -> bool:
        return self.iscrowd in (1, "1", "true", "True")

    @property
    def confidence(self) -> float:
        """Its score, or NaN."""
        try:
            return msgspec.json.decode(self.score, type=float, strict=False)
        except msgspec.DecodeError:
            return math.nan


class Video(Struct):
    id: Id
    width: int | None = None
    height: int | None = None
    length: int | None = None
    file_names: Raw = Raw()


class Category(Struct):
    id: Id
    name: str | None = None


class Annotated(Struct):
    """A submission that is wrapped in an object. With `videos`, it is a file of labels."""

    annotations: list[Track]
    videos: Raw = Raw()


class Dataset(Struct):
    annotations: list[Track]
    videos: list[Video]
    categories: list[Category]


def entries(raw: Raw) -> list[Raw]:
    """The entries of a list, each still encoded. Anything else has none."""
    try:
        return msgspec.json.decode(raw, type=list[Raw])
    except msgspec.DecodeError:
        return []
