"""Following given masks through a video, as the protocol `davis` asks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from baseline.frames import Detection, Frame
from baseline.networks import hub
from baseline.stages import Tracker
from baseline.support.first_masks import first_masks
from baseline.track.video_memory import VideoMemory
from evaluator.errors import InvalidInput
from recordings import Recording


@dataclass
class Prompted(Tracker):
    finds = True
    keeps_ids = True

    first_masks: str = ""  # a folder or zip of PNG masks
    model: str = "facebook/sam2.1-hiera-tiny"
    size: int = hub.NATIVE_SIZE

    def load(self, weights: Path | None) -> None:
        if not self.first_masks:
            raise InvalidInput("Give the objects' first masks, with --first-masks ZIP_OR_FOLDER.")
        self._network = hub.load_sam(self.model, self.size, video=True)

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        given = first_masks(Path(self.first_masks), recording)
        memory = VideoMemory(self._network, self.size, "colour")
        for frame in frames:
            for track, mask in memory.follow(frame, given.get(frame.index, {})).items():
                frame.detections.append(Detection.of_mask(mask, 1))
                frame.detections[-1].track = track
            yield frame
