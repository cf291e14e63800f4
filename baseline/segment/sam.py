"""SAM and SAM 2, prompted with boxes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import peft
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from baseline.frames import Example
from baseline.networks import hub
from baseline.networks.common import DEVICE, dice_losses, half_precision, opened
from baseline.networks.loop import fit
from baseline.segment.enlarging import enlarged, padded
from baseline.stages import Count, Positive, Segmenter, TrainingJob
from evaluator.support.arrays import Array
from recordings import Mask

DICE_WEIGHT = 0.005
BOX_JITTER = 0.04


@dataclass
class Sam(Segmenter):
    """Segments each box with SAM. An image is cropped to its boxes, and encoded once for all."""

    model: str = "facebook/sam-vit-huge"
    size: int = hub.NATIVE_SIZE
    tuned: bool = False  # the weights then say which model and size they are for
    weights: str = "sam.safetensors"
    rank: Count = 16
    epochs: Count = 40
    learning_rate: Positive = 1e-5
    accumulate: Count = 8
    best_of_three: bool = False  # of SAM's three masks, the one whose IoU it thinks highest

    def weights_file(self) -> str | None:
        return self.weights if self.tuned else None

    def load(self, weights: Path | None) -> None:
        if weights is None:
            self._size, self._network = self.size, hub.load_sam(self.model, self.size)
        else:
            self._network, self._size = tuned_sam(weights)

    @torch.inference_mode()
    def segment(self, images: list[Array], boxes: list[list[Array]]) -> list[list[Mask]]:
        windows = [
            self._window(np.array(own), one.shape) for one, own in zip(images, boxes, strict=True)
        ]
        with half_precision():
            logits = self._logits(images, boxes, windows).cpu().numpy()
        return [
            [enlarged(one, box, window) for one, box in zip(own_logits, own, strict=False)]
            for own_logits, own, window in zip(logits, boxes, windows, strict=True)
        ]

    def train(self, job: TrainingJob, weights: Path) -> None:
        """Trains LoRA in the encoder's attention, and the whole decoder."""
        torch.manual_seed(job.seed)
        self._size, self._network = self.size, hub.load_sam(self.model, self.size)
        adapted = _with_lora(self._network, self.rank)
        self._network.mask_decoder.requires_grad_(True)
        learned = {name: value for name, value in adapted.named_parameters() if value.requires_grad}
        examples = [example for example in job.examples if example.masks()]
        made = {"model": self.model, "size": str(self.size), "rank": str(self.rank)}

        def next_loss(random: np.random.Generator) -> dict[str, Tensor]:
            return {"mask": self._loss(examples[random.integers(len(examples))], random)}

        steps = self.epochs * len(examples) // self.accumulate
        fit(learned, next_loss, job, steps, self.learning_rate, self.accumulate)
        safetensors.torch.save_file(learned, weights, made)

    def _loss(self, example: Example, random: np.random.Generator) -> Tensor:
        image = example.image(self.view or str(random.choice(list(example.views))))
        flips = tuple(axis for axis in (0, 1) if random.random() < 0.5)
        truths = [np.flip(mask.to_array(image.shape), flips) for mask in example.masks()]
        exact = np.array([Mask.crop(truth).box for truth in truths], float)
        boxes = exact + random.normal(0, BOX_JITTER, exact.shape) * np.tile(
            exact[:, 2:] - exact[:, :2], 2
        )
        left, top, right, bottom = window = self._window(boxes, image.shape)
        logits = self._logits([np.flip(image, flips).copy()], [list(boxes)], [window])
        side = self._size // 2
        crops = (truth[top:bottom, left:right].astype(np.float32) for truth in truths)
        targets = [cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) for crop in crops]
        finer = functional.interpolate(logits, (side, side), mode="bilinear")[0]
        return mask_loss(finer, torch.from_numpy(np.stack(targets)).to(DEVICE))

    def _window(self, boxes: Array, size: tuple[int, ...]) -> Array:
        """A crop around all the boxes, as square as the frame allows."""
        frame, reach = np.array(size[::-1]), padded(boxes)
        near, far = reach[:, :2].min(axis=0), reach[:, 2:].max(axis=0)
        sides = np.minimum(max(*(far - near), frame.max() / 3), frame).astype(int)
        corner = ((near + far - sides) / 2).clip(0, frame - sides).astype(int)
        return np.concatenate([corner, corner + sides])

    def _logits(
        self, images: list[Array], boxes: list[list[Array]], windows: list[Array]
    ) -> Tensor:
        """(images, most boxes, size / 4, size / 4), each over its image's window."""
        prompts = np.zeros((len(images), max(map(len, boxes)), 4), np.float32)
        crops = []
        for index, (left, top, right, bottom) in enumerate(windows):
            crops.append(images[index][top:bottom, left:right])
            shares = (np.array(boxes[index]) - [left, top] * 2) / ([right - left, bottom - top] * 2)
            prompts[index, : len(shares)] = self._size * shares
        found = self._network(
            pixel_values=hub.as_input(crops, self._size),
            input_boxes=torch.from_numpy(prompts).to(DEVICE),
            multimask_output=self.best_of_three,
        )
        best = found.iou_scores.argmax(dim=2)[..., None, None, None]
        return torch.take_along_dim(found.pred_masks, best, dim=2)[:, :, 0].float()


def tuned_sam(weights: Path) -> tuple[Any, int]:
    """What training wrote: the network, ready to run, and the size of its input."""
    with opened(weights) as (made, state):
        model, size, rank = made["model"], int(made["size"]), int(made["rank"])
    adapted = _with_lora(hub.load_sam(model, size), rank)
    adapted.load_state_dict(adapted.state_dict() | state)
    return adapted.merge_and_unload().eval(), size


def mask_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy, and a little of Dice's loss for each mask."""
    dice = dice_losses(logits, targets)
    return functional.binary_cross_entropy_with_logits(logits, targets) + DICE_WEIGHT * dice.mean()


def _with_lora(network: Any, rank: int) -> Any:
    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=["qkv"])
    return peft.LoraModel(network, {"default": config}, "default")
