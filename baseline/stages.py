"""The interfaces of stages. A stage is a dataclass, and its fields are its options."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec

from baseline.frames import Detection, Example, Frame, Track, batches
from baseline.support.augmentation import detect_augmented
from evaluator.support.arrays import Array
from recordings import Mask, Recording

# For options, which are checked against their types.
Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


@dataclass(frozen=True)
class TrainingJob:
    """All that one stage gets to learn from."""

    examples: list[Example]
    seconds: float | None  # or as many epochs as its options say
    seed: int
    scratch: Path  # an empty folder
    validate: Callable[[Callable[[Path], None]], float | None]  # the HOTA of what is saved there
    checkpoint: Path  # outlives an interruption
    recipe: str  # what a checkpoint must have been made with
    curves: Path


@dataclass
class Stage:
    makes: ClassVar[str | None] = None  # a view that it adds
    finds: ClassVar[bool] = False  # whether it adds detections
    needs_labels: ClassVar[bool] = True  # to be trained
    learnt_with: ClassVar[tuple[str, ...]] = ()  # options that a run should share with training
    effort: ClassVar[int] = 1  # its share of a limited training time

    def weights_file(self) -> str | None:
        """The name of the file that `train` writes and `load` reads, if the stage has one."""
        return None

    def load(self, weights: Path | None) -> None:
        """Called once, before the first sequence, with the path of that file."""

    def train(self, job: TrainingJob, weights: Path) -> None:
        raise NotImplementedError(f"{type(self).__name__} cannot be trained.")


@dataclass
class FrameStage(Stage, ABC):
    """The most general stage of `enhance`, `detect`, `segment` and `track`."""

    @abstractmethod
    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        """Change a sequence's frames and pass each on, in order. Keep state in local variables."""


@dataclass
class Enhancer(FrameStage):
    view: str = "frames"

    @abstractmethod
    def enhance(self, image: Array) -> Array: ...

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for frame in frames:
            frame.views[self.view] = self.enhance(frame.view(self.view))
            yield frame


@dataclass
class Detector(FrameStage):
    finds = True

    view: str = "frames"
    batch: Count = 8
    augment: bool = False  # also look at flipped, scaled and turned images

    @abstractmethod
    def detect(self, images: list[Array]) -> list[list[Detection]]: ...

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for batch in batches(frames, self.batch):
            images = [frame.view(self.view) for frame in batch]
            found = detect_augmented(self.detect, images) if self.augment else self.detect(images)
            for frame, detections in zip(batch, found, strict=True):
                for detection in detections:
                    detection.view = self.view
                frame.detections += detections
            yield from batch


@dataclass
class Segmenter(FrameStage):
    view: str | None = None  # by default, the one in which each box was found
    batch: Count = 4

    @abstractmethod
    def segment(self, images: list[Array], boxes: list[list[Array]]) -> list[list[Mask]]:
        """A mask for each box. Every image has at least one."""

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for batch in batches(frames, self.batch):
            prompts: dict[tuple[Frame, str], list[Detection]] = {}
            for frame in batch:
                for one in frame.detections:
                    prompts.setdefault((frame, self.view or one.view), []).append(one)
            images = [frame.view(view) for frame, view in prompts]
            boxes = [[one.box for one in group] for group in prompts.values()]
            found = []
            for start in range(0, len(images), self.batch):  # a frame may have several views
                part = slice(start, start + self.batch)
                found += self.segment(images[part], boxes[part])
            for group, masks in zip(prompts.values(), found, strict=True):
                for one, mask in zip(group, masks, strict=True):
                    one.mask = mask
            yield from batch


@dataclass
class Filter(FrameStage):
    """Drops or changes the detections of one frame."""

    @abstractmethod
    def filter(self, detections: list[Detection], size: tuple[int, int]) -> list[Detection]: ...

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        for frame in frames:
            frame.detections = self.filter(frame.detections, frame.size)
            yield frame


@dataclass
class Tracker(FrameStage):
    """A stage whose `run` sets the `track` of detections. Those left without one are dropped."""

    keeps_ids: ClassVar[bool] = False  # whether those numbers go into the submission


@dataclass
class Refiner(Stage, ABC):
    @abstractmethod
    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]: ...
