"""Images from events alone, by a small recurrent U-Net after E2VID (Rebecq et al., 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from baseline.enhance.reconstruction import Reconstructor
from baseline.frames import RUN
from baseline.networks import common
from baseline.networks.clips import BLACK, Clips, Side, stacked, voxel_input, working_size
from baseline.networks.loop import fit
from baseline.stages import Count, Positive, TrainingJob
from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings import Reconstruction, Recording

BINS = 5
MEAN_GRAY = 100  # events do not tell the exposure

CARRIED = 0.5  # the share of clips that start from another's last state, and not from a blank one


class ConvGru(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gates = nn.Conv2d(2 * channels, 2 * channels, 1)
        self.candidate = nn.Conv2d(2 * channels, channels, 3, padding=1)

    def forward(self, new: Tensor, state: Tensor) -> Tensor:
        update, reset = self.gates(torch.cat([new, state], 1)).chunk(2, 1)
        candidate = self.candidate(torch.cat([new, state * reset.sigmoid()], 1)).tanh()
        kept: Tensor = state + (update - 2).sigmoid() * (candidate - state)  # slow to forget
        return kept


class RecurrentUnet(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        sizes = [BINS, channels, 2 * channels]
        self.down = nn.ModuleList(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(sizes))
        self.memories = nn.ModuleList(map(ConvGru, sizes[1:]))
        self.up = nn.Conv2d(2 * channels, channels, 3, padding=1)
        self.image = nn.Sequential(nn.Conv2d(channels, 4, 3, padding=1), nn.PixelShuffle(2))

    def blank(self, clips: int, size: tuple[int, int]) -> list[Tensor]:
        shapes = (
            (clips, self.up.out_channels * step // 2, size[0] // step, size[1] // step)
            for step in (2, 4)
        )
        return [stacked(np.zeros(shape)) for shape in shapes]

    def forward(self, voxels: Tensor, state: list[Tensor]) -> Tensor:
        """One step, which updates `state`. The image is in the manner of `clips.image_input`."""
        levels = [voxels]
        for n, (down, memory) in enumerate(zip(self.down, self.memories, strict=True)):
            new = down(levels[-1]).relu()
            levels.append(memory(new, state[n].to(new.dtype)))
            state[n] = levels[-1]
        image: Tensor = self.image(common.doubled(self.up(levels[2]).relu()) + levels[1])
        return 2 * image.float()


@dataclass(frozen=True)
class LearnedReconstruction:
    network: RecurrentUnet
    width: int

    @staticmethod
    def load(weights: Path | None) -> LearnedReconstruction:
        return LearnedReconstruction(*common.load(RecurrentUnet, weights))

    def frames(self, recording: Recording) -> Iterator[Array]:
        size = working_size(recording.size, self.width)
        state = self.network.blank(1, size)
        for index in range(len(recording)):
            voxels = voxel_input(recording.events_before(index), recording.size, size, BINS)
            with torch.inference_mode(), common.half_precision():
                logs = self.network(stacked([voxels]), state)[0, 0]
            gray = (MEAN_GRAY * ((logs / 2).exp() - BLACK)).clamp(0, 255).round().byte()
            yield cv2.resize(gray.cpu().numpy(), recording.size[::-1])


@dataclass
class LearnedReconstruct(Reconstructor):
    """Adds the view `events`, having learnt from a dataset's own frames what they look like."""

    needs_labels = False

    weights: str = "reconstruction.safetensors"
    # For training. The weights remember their channels and width.
    channels: Count = 16
    width: Side = 320
    crop: Side = 64
    length: Annotated[int, msgspec.Meta(ge=2, le=RUN)] = 16  # frames in a clip
    steps: Count = 20_000
    training_batch: Count = 8
    learning_rate: Positive = 0.004

    def weights_file(self) -> str:
        return self.weights

    def load(self, weights: Path | None) -> None:
        self._method = LearnedReconstruction.load(weights)

    def method_for(self, recording: Recording) -> Reconstruction:
        return self._method

    def train(self, job: TrainingJob, weights: Path) -> None:
        if not any(len(one.recording.events) for one in job.examples):
            raise InvalidInput("These recordings hold no events to reconstruct from.")
        torch.manual_seed(job.seed)
        network = common.placed(RecurrentUnet(self.channels))
        clips = Clips(job.examples, self.length, "frames", self.width, BINS)
        side = min(self.crop, *clips.size)
        # Trained on short clips alone, the memory would drift over a long sequence.
        last = network.blank(self.training_batch, (side, side))

        def next_loss(random: np.random.Generator) -> dict[str, Tensor]:
            images, voxels, _ = clips.draw(random, self.training_batch, side)
            is_carried = stacked(random.random((self.training_batch, 1, 1, 1)) < CARRIED)
            memory = [one * is_carried for one in last]
            made = [network(voxels[n :: self.length], memory) for n in range(self.length)]
            for kept, one in zip(last, memory, strict=True):
                kept.copy_(one.detach())
            errors = torch.stack(made, 1) - torch.unflatten(images, 0, (-1, self.length))
            # What never moves cannot be known, but it cancels out of the changes.
            changes = errors - errors.mean(1, keepdim=True)
            return {"image": errors.abs().mean(), "change": changes.abs().mean()}

        save = partial(common.save, network, {"channels": self.channels}, self.width)
        state = network.state_dict(keep_vars=True)
        state |= {f"last.{n}": one for n, one in enumerate(last)}
        fit(state, next_loss, job, self.steps, self.learning_rate, save=save)
        save(weights)
