"""A video or a folder of images, read as a recording with no events."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evaluator.errors import InvalidInput
from evaluator.formats.files import counting_order, is_hidden
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.files import images, videos
from recordings.storage.recording import Recording, sequence_id

FPS = 30  # where none is stated


def clips_in(path: Path) -> list[Recording]:
    """The one at `path`, or those in the folder."""
    if not path.is_dir():
        return [Video(path)] * (path.suffix.lower() in videos.SUFFIXES)
    entries = sorted(path.iterdir(), key=lambda one: counting_order(one.name))
    entries = [one for one in entries if not is_hidden(Path(one.name))]
    inner: list[Recording] = [
        Images(one) if one.is_dir() else Video(one)
        for one in entries
        if (_pictures(one) if one.is_dir() else one.suffix.lower() in videos.SUFFIXES)
    ]
    return inner or [Images(path)] * bool(_pictures(path))


def _pictures(folder: Path) -> Path | None:
    """The folder of a sequence's images: its own or, as in MOTChallenge, its `img1`."""
    places = (one for one in (folder, folder / "img1") if one.is_dir())
    return next((one for one in places if images.has_images(one)), None)


class Clip(Recording):
    @property
    def events(self) -> Any:
        return Events()

    @property
    def description(self) -> str:
        return ""

    def events_before(self, index: int) -> Events:
        return Events()

    def events_between(self, first: int, last: int) -> Events:
        return Events()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)


class Images(Clip):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.id = sequence_id(Path(f"{path.resolve().name}.suffix"))
        self.files, self._size = images.open_folder(_pictures(path) or path)

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    @property
    def sources(self) -> list[Path]:
        return self.files

    @property
    def frame_names(self) -> list[str]:
        return [file.stem for file in self.files]

    @cached_property
    def frame_times(self) -> Array:
        return np.arange(len(self.files)) * 1e6 / FPS

    def frame(self, index: int) -> Array:
        return images.read_image(self.files[self._checked(index)], self.size)


class Video(Clip):
    """Reading forwards is quick. Going back starts again, since seeking is not exact."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._readers = threading.local()  # so that one thread can read ahead of another

    @property
    def size(self) -> tuple[int, int]:
        return self._facts[0]

    @property
    def frame_times(self) -> Array:
        return self._facts[1]

    def frame(self, index: int) -> Array:
        return self._image(index, "rgb24")

    def gray(self, index: int) -> Array:
        return self._image(index, "gray")

    def close(self) -> None:
        self._readers = threading.local()

    def _image(self, index: int, pixels: videos.Pixels) -> Array:
        index, reader = self._checked(index), getattr(self._readers, "own", None)
        if reader is None or reader.index > index:
            reader = self._readers.own = videos.Reader(self.path)
        if not reader.reach(index) or (image := reader.image(pixels)).shape[:2] != self.size:
            raise InvalidInput(f"{self.path} is damaged at frame {index}, or changes its size.")
        return image

    @cached_property
    def _facts(self) -> tuple[tuple[int, int], Array]:
        """The frames are counted, since many files only estimate their length."""
        reader = videos.Reader(self.path, roughly=True)
        seconds = np.array(reader.remaining_seconds())
        if (np.diff(seconds) <= 0).any():
            seconds = np.arange(len(seconds)) / (reader.fps or FPS)
        return reader.size, 1e6 * (seconds - seconds[0])
