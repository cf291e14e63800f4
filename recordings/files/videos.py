"""Video files, as RGB frames."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.files.kinds import it_is

SUFFIXES = (
    ".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv",
)  # fmt: skip


def open_video(path: Path) -> cv2.VideoCapture:
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"{path} must be a folder of images, or end in {', '.join(SUFFIXES)}.")
    return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)


def measure(path: Path) -> tuple[tuple[int, int], int]:
    """Height and width, and the number of frames. Some formats only estimate it, so we count."""
    video = open_video(path)
    found, first = video.read()
    if not found:
        raise InvalidInput(f"{path} is not a video, or it is damaged.{it_is(path)}")
    return (first.shape[0], first.shape[1]), 1 + sum(iter(video.grab, False))


def frames_of(path: Path, frames: Iterable[int]) -> Iterator[Array]:
    """`frames` ascend. It ends early if the video does."""
    video, position = open_video(path), 0
    for frame in frames:
        if not all(video.grab() for _ in range(position, frame + 1)):
            return
        position = frame + 1
        yield cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)
