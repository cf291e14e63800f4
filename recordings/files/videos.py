"""Reading video files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.files.kinds import it_is
from recordings.progress import warn

SUFFIXES = (
    ".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv",
)  # fmt: skip

Pixels = Literal["rgb24", "gray"]


class Reader:
    """Goes through a video, from its first frame. One that reads `roughly` has no true images."""

    def __init__(self, path: Path, roughly: bool = False) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise InvalidInput(
                f"{path} must be a folder of images, or end in {', '.join(SUFFIXES)}."
            )
        self.path, self.index, self._converter = path, 0, VideoReformatter()
        try:
            file = av.open(path.absolute())
            stream = file.streams.video[0]
            self._frames = _decoded(file, roughly)
            self._frame = next(self._frames)
        except av.FFmpegError, IndexError, StopIteration:
            raise InvalidInput(f"{path} is not a video, or it is damaged.{it_is(path)}") from None
        self._turns = round(self._frame.rotation / 90)  # a phone's video is stored on its side
        self.size: tuple[int, int] = self.image("gray").shape
        self.fps = float(stream.average_rate or stream.guessed_rate or 0)
        self.stated_length = stream.frames or round((file.duration or 0) / av.time_base * self.fps)

    def advance(self) -> bool:
        """Goes to the next frame, and returns whether there is one."""
        if frame := next(self._frames, None):
            self._frame, self.index = frame, self.index + 1
        return bool(frame)

    def reach(self, index: int) -> bool:
        return all(self.advance() for _ in range(self.index, index))

    def image(self, pixels: Pixels) -> Array:
        converted = self._converter.reformat(
            self._frame, format=pixels, dst_color_range="JPEG", threads=1
        )
        return np.rot90(converted.to_ndarray(), self._turns).copy()

    def warn_if_cut_short(self) -> None:
        """Call it at the end."""
        if (found := self.index + 1) < self.stated_length - 1:  # some formats only estimate it
            warn(f"{self.path} states {self.stated_length:,} frames, but has only {found:,}.")

    def images(self, frames: Iterable[int]) -> Iterator[Array]:
        """The RGB images of these ascending frames. They end early if the video does."""
        for frame in frames:
            if not self.reach(frame):
                return self.warn_if_cut_short()
            yield self.image("rgb24")

    def remaining_seconds(self) -> list[float]:
        """Reads to the end, and returns the time of each frame, or 0 where it has none."""
        seconds = [self._frame.time or 0]
        while self.advance():
            seconds.append(self._frame.time or 0)
        self.warn_if_cut_short()
        return seconds


def _decoded(file: InputContainer, roughly: bool) -> Iterator[av.VideoFrame]:
    """Like a player, it passes over damage."""
    with file, suppress(av.FFmpegError):
        stream = file.streams.video[0]
        if stream.cctx is None:  # FFmpeg does not know its codec
            return
        stream.cctx.thread_type = "AUTO"
        stream.cctx.options = {"skip_loop_filter": "all"} if roughly else {}
        for packet in file.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()
