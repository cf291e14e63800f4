from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from baseline.frames import Frame
from baseline.stages import FrameStage, Positive
from recordings import E2vidFrames, LeakyIntegrator, Reconstruction, Recording


@dataclass
class Reconstruct(FrameStage):
    """Adds the view `events`. `auto` takes E2VID's frames where a sequence has them."""

    makes = "events"

    method: Literal["auto", "e2vid", "integrator"] = "auto"
    memory: Positive = 0.5  # the integrator's, in seconds

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        images = self._method_for(recording).frames(recording)
        for frame, image in zip(frames, images, strict=True):
            frame.views["events"] = image
            yield frame

    def _method_for(self, recording: Recording) -> Reconstruction:
        if self.method == "e2vid" or (
            self.method == "auto" and E2vidFrames.folder(recording).is_dir()
        ):
            return E2vidFrames()
        return LeakyIntegrator(memory=self.memory)
