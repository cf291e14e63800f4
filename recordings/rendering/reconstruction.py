"""Grey images from events alone, one for each frame of a recording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.events.representations import event_frame
from recordings.files.images import read_image
from recordings.storage.recording import Recording


class Reconstruction(Protocol):
    def frames(self, recording: Recording) -> Iterator[Array]:
        """A (height, width) uint8 image for each frame, in order."""


@dataclass(frozen=True)
class LeakyIntegrator:
    """Adds up changes of log intensity, and forgets them slowly. What never moves is mid-grey."""

    contrast: float = 0.2  # the change of log intensity that one event stands for
    memory: float = 2.0  # seconds, in which a change fades to 1/e
    smoothing: float = 1.0  # pixels of Gaussian blur, after a median filter against noise

    def frames(self, recording: Recording) -> Iterator[Array]:
        windows = map(recording.events_before, range(len(recording)))
        return self.integrate(zip(recording.frame_times, windows, strict=True), recording.size)

    def integrate(
        self, windows: Iterable[tuple[float, Events]], size: tuple[int, int]
    ) -> Iterator[Array]:
        """An image at each time, given the events since the time before."""
        level, previous = np.zeros(size, np.float32), -np.inf
        for time, events in windows:
            level *= np.float32(np.exp((previous - time) / (1e6 * self.memory)))
            level += event_frame(events, size).astype(np.float32)
            np.putmask(level, np.abs(level) < 1e-6, 0)  # or it fades into slow subnormal numbers
            previous = time
            gray = np.clip(128 + 64 * self.contrast * level, 0, 255).astype(np.uint8)
            image = cv2.medianBlur(gray, 3)
            yield cv2.GaussianBlur(image, (0, 0), self.smoothing) if self.smoothing else image


class E2vidFrames:
    """Reads what E2VID made of a recording: `seqNN/e2vid/00000000.png` beside `seqNN.h5`."""

    @staticmethod
    def folder(recording: Recording) -> Path:
        return recording.path.with_suffix("") / "e2vid"

    def frames(self, recording: Recording) -> Iterator[Array]:
        paths = [self.folder(recording) / f"{frame:08d}.png" for frame in range(len(recording))]
        if missing := [path for path in paths if not path.is_file()]:
            raise InvalidInput(
                f"{missing[0]} is missing ({len(missing)} of {len(paths)} E2VID frames are). "
                "Each frame needs one, numbered from 0."
            )
        return (
            cv2.cvtColor(read_image(path, recording.size), cv2.COLOR_RGB2GRAY) for path in paths
        )
