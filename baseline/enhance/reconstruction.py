from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from baseline.frames import Frame
from baseline.stages import FrameStage, Positive
from recordings import E2vidFrames, LeakyIntegrator, Reconstruction, Recording


@dataclass
class Reconstructor(FrameStage):
    """Adds the view `events`."""

    makes = "events"

    @abstractmethod
    def method_for(self, recording: Recording) -> Reconstruction: ...

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        images = self.method_for(recording).frames(recording)
        for frame, image in zip(frames, images, strict=True):
            frame.views["events"] = image
            yield frame


@dataclass
class Reconstruct(Reconstructor):
    """Adds the view `events`. `auto` takes E2VID's frames where a sequence has them."""

    method: Literal["auto", "e2vid", "integrator"] = "auto"
    memory: Positive = 0.5  # the integrator's, in seconds

    def method_for(self, recording: Recording) -> Reconstruction:
        has_e2vid = E2vidFrames.folder(recording).is_dir()
        if self.method == "e2vid" or (self.method == "auto" and has_e2vid):
            return E2vidFrames()
        return LeakyIntegrator(memory=self.memory)
