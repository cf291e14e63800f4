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


def open_video(path: Path) -> tuple[cv2.VideoCapture, tuple[int, int]]:
    """The video, with its first frame grabbed, and its height and width."""
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"{path} must be a folder of images, or end in {', '.join(SUFFIXES)}.")
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    found, first = video.read()
    if not found:
        raise InvalidInput(f"{path} is not a video, or it is damaged.{it_is(path)}")
    return video, (first.shape[0], first.shape[1])


def frames_of(path: Path, frames: Iterable[int]) -> Iterator[Array]:
    """The images of these ascending frames. They end early if the video does."""
    (video, _), position = open_video(path), 1
    for frame in frames:
        if not all(video.grab() for _ in range(position, frame + 1)):
            return
        position = frame + 1
        yield cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)
