from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
from torch import Tensor

from baseline.frames import Detection, Frame, ahead, batches
from baseline.fusion.encoder import BINS
from baseline.fusion.network import FusionNetwork
from baseline.networks import common
from baseline.networks.clips import Clips, Side, image_input, stacked, voxel_input, working_size
from baseline.networks.loop import fit
from baseline.segment.enlarging import enlarged
from baseline.stages import Count, FrameStage, Positive, Share, TrainingJob
from evaluator.errors import InvalidInput, shown
from recordings import Recording

SHAPE = ("backbone", "levels", "channels", "layers", "queries")


@dataclass
class Fusion(FrameStage):
    """Finds masks in frames and events together. Its weights remember its shape and width."""

    finds = True
    effort = 2
    learnt_with = "frames", "events", "boxes"

    weights: str = "fusion.safetensors"
    view: str = "frames"
    frames: bool = True  # what it gets to see, in training too
    events: bool = True
    boxes: bool = True  # learn boxes, and end each mask near its box
    threshold: Share = 0.4  # of the motion score
    batch: Count = 8
    # For training.
    backbone: str = "resnet50.a1_in1k"  # of timm
    pretrained: bool = True
    levels: Annotated[int, msgspec.Meta(ge=3, le=5)] = 5  # of the backbone
    channels: Annotated[int, msgspec.Meta(ge=16, multiple_of=4)] = 256
    layers: Count = 3
    queries: Count = 20
    width: Side = 1280  # to which frames and events are scaled
    crop: Side = 512
    steps: Count = 300_000
    training_batch: Count = 8  # pairs of frames
    learning_rate: Positive = 1e-4
    blindness: Share = 0.2  # the share of pairs that lose their frames or their events

    def weights_file(self) -> str:
        return self.weights

    def load(self, weights: Path | None) -> None:
        self._network, self._width = common.load(FusionNetwork, weights)

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        size, last = working_size(recording.size, self._width), None
        read = (self._with_inputs(batch, size) for batch in batches(frames, self.batch))
        for batch, images, voxels in ahead(read, 1):
            with torch.inference_mode(), common.half_precision():
                found, last = self._network(images, voxels, last)
            for frame, *own in zip(batch, found.masks, found.motion, found.boxes, strict=True):
                frame.detections += self._detections(frame.size, *own)
            yield from batch

    def _with_inputs(
        self, batch: list[Frame], size: tuple[int, int]
    ) -> tuple[list[Frame], Tensor, Tensor]:
        layers = np.zeros((len(batch), 1 + BINS, *size), np.float32)
        for frame, own in zip(batch, layers, strict=True):
            if self.frames:
                own[:1] = image_input(frame.view(self.view), size)
            if self.events:
                own[1:] = voxel_input(frame.events, frame.size, size, BINS)
        return batch, stacked(layers[:, :1]), stacked(layers[:, 1:])

    def _detections(
        self, size: tuple[int, int], masks: Tensor, motion: Tensor, boxes: Tensor
    ) -> Iterator[Detection]:
        whole = np.array([0, 0, size[1], size[0]])
        zoom = np.tile(whole[2:] / masks.shape[:0:-1] / 2, 2)
        kept = motion.sigmoid() > self.threshold
        columns = (one[kept].float().cpu().numpy() for one in (masks, motion.sigmoid(), boxes))
        for logits, score, box in zip(*columns, strict=True):
            if mask := enlarged(logits, box * zoom if self.boxes else whole, whole):
                yield Detection.of_mask(mask, float(score), self.view)

    def train(self, job: TrainingJob, weights: Path) -> None:
        torch.manual_seed(job.seed)
        shape = {name: getattr(self, name) for name in SHAPE}
        try:
            network = FusionNetwork(**shape, pretrained=self.pretrained)
        except (OSError, RuntimeError) as error:
            raise InvalidInput(
                f"Cannot get timm's {shown(self.backbone)} ({shown(error, 200)}). To start from "
                "random weights, add --set STAGE.pretrained=false."
            ) from None
        common.placed(network)
        clips = Clips(job.examples, 2, self.view, self.width, BINS)

        def next_loss(random: np.random.Generator) -> dict[str, Tensor]:
            images, voxels, truths = clips.draw(random, self.training_batch, self.crop)
            senses = np.tile([self.frames, self.events], (self.training_batch, 1))
            if senses.all():
                blind = np.flatnonzero(random.random(len(senses)) < self.blindness)
                senses[blind, random.integers(2, size=len(blind))] = False
            parts = network.loss(images, voxels, truths, stacked(senses.repeat(2, 0)))
            return {name: value for name, value in parts.items() if self.boxes or name != "box"}

        save = partial(common.save, network, shape, self.width)
        state = network.state_dict(keep_vars=True)
        fit(state, next_loss, job, self.steps, self.learning_rate, save=save)
        save(weights)
