"""A colour camera's frames: raw ones, images, or a video."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.files import images, videos
from recordings.files.raw_frames import RawFormat
from recordings.labelling.developing import develop
from recordings.parallel import run_ahead
from recordings.progress import progress

THREADS = min(os.cpu_count() or 1, 8)


class Footage:
    """The frames of a folder of images or a video or, given `raw`, of one or more .raw files."""

    def __init__(self, path: Path, raw: RawFormat | None = None) -> None:
        self.path = path
        self._readers: list[Callable[[], Array]] = []
        if not path.exists():
            raise InvalidInput(f"{path}: no such file or folder.")
        if raw:
            files = images.image_files(path, (".raw",)) if path.is_dir() else [path]
            self._readers = [reader for file in files for reader in _raw_readers(file, raw)]
            self.size = raw.crop[::-1]
        elif path.is_dir():
            files, self.size = images.open_folder(path)
            self._readers = [partial(images.read_image, file, self.size) for file in files]
        else:
            video = videos.Reader(path, roughly=True)
            files, self.size = [], video.size
        # Some video formats only estimate their length, so the frames are counted.
        count = len(self._readers) or len(video.remaining_seconds())
        self.stems = [file.stem for file in files]
        if len(set(self.stems)) != count:
            self.stems = [f"{frame:06d}" for frame in range(count)]

    def __len__(self) -> int:
        return len(self.stems)

    def map[Result](
        self, work: Callable[[Array], Result], frames: Iterable[int]
    ) -> Iterator[Result]:
        """`work` on the RGB images of these ascending frames, a few at a time on threads."""
        if self._readers:
            readers: Iterator[Callable[[], Array]] = (self._readers[frame] for frame in frames)
        else:
            readers = (image.view for image in videos.Reader(self.path).images(frames))

        def work_on(read: Callable[[], Array]) -> Result:
            return work(read())

        return run_ahead((partial(work_on, reader) for reader in readers), 2 * THREADS, THREADS)

    def save(self, work: Callable[[Array], Array], folder: Path) -> None:
        """Writes what `work` makes of each frame as a PNG of the frame's stem."""
        if folder.resolve() == self.path.resolve():
            raise InvalidInput(f"{folder} holds the frames themselves. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        packed = self.map(lambda image: cv2.imencode(".png", work(image))[1], range(len(self)))
        for stem, data in zip(progress(folder.name, self.stems), packed, strict=True):
            data.tofile(folder / f"{stem}.png")
        print(f"Wrote {len(self):,} images to {folder}.")


def _raw_readers(file: Path, raw: RawFormat) -> list[Callable[[], Array]]:
    count, rest = divmod(file.stat().st_size, raw.frame_bytes)
    if rest or not count:
        raise InvalidInput(
            f"{file} has {file.stat().st_size:,} bytes, but a frame of {raw.height} rows with a "
            f"stride of {raw.row_bytes} has {raw.frame_bytes:,}. Check `raw`, or cut off a last "
            "frame that is incomplete."
        )

    def read(offset: int) -> Array:
        return develop(np.fromfile(file, np.uint8, raw.frame_bytes, offset=offset), raw)

    return [partial(read, frame * raw.frame_bytes) for frame in range(count)]
