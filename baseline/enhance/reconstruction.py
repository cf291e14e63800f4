import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from baseline.frames import Frame
from baseline.stages import FrameStage
from recordings import E2vidFrames, LeakyIntegrator, Reconstruction, Recording


@dataclass
class Reconstruct(FrameStage):
    """Adds the view `events`. `auto` takes E2VID's frames where a sequence has them."""

    makes = "events"

    method: Literal["auto", "e2vid", "integrator"] = "auto"
    memory: float = 0.5  # the integrator's, in seconds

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
        if self.method == "auto" and not hasattr(self, "_told"):
            self._told = True
            print(
                f"Sequence {recording.id} has no E2VID frames, so events are integrated instead. "
                "The official yolo_e2vid.pt has never seen such images.",
                file=sys.stderr,
            )
        return LeakyIntegrator(memory=self.memory)
