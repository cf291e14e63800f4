"""Equations 3 to 5, and the losses that the flow and the map of centres learn from."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torchvision.ops import masks_to_boxes, sigmoid_focal_loss

from baseline.fusion.decoder import UNIT, Instances
from baseline.fusion.flow import places, warp
from baseline.networks.common import dice_losses, doubled

TEMPERATURE = 0.2
FOCAL_WEIGHT = 20
SMOOTHNESS = 0.1


def contrastive(texture: Tensor, motion: Tensor) -> Tensor:
    """Equation 3. Both are (clips, 2, channels): a reference frame, and then the current one."""

    def similarity(first: Tensor, second: Tensor) -> Tensor:
        cosines = functional.cosine_similarity(first[:, None].float(), second.float(), dim=-1)
        return (cosines / TEMPERATURE).exp()

    others = 1 - torch.eye(len(texture), device=texture.device)
    adjacent, unrelated = torch.zeros_like(others[0]), similarity(texture[:, 1], motion[:, 1])
    for features in (texture, motion):
        adjacent = adjacent + similarity(features[:, 1], features[:, 0]).diagonal()
        unrelated = unrelated + similarity(features[:, 1], features[:, 1]) * others
    return -(adjacent / unrelated.sum(1)).log().mean()


@torch.no_grad()
def match(masks: Tensor, motion: Tensor, truths: Tensor) -> Tensor:
    """The query of each true mask: by soft IoU, and where that is close by the motion score."""
    chances, pixels = masks.flatten(1).sigmoid(), truths.flatten(1)
    shared = (pixels @ chances.T).float()
    ious = shared / (pixels.sum(1, keepdim=True) + chances.sum(1) - shared)
    gains = (ious * (1 + motion.sigmoid())).nan_to_num().cpu()
    return torch.as_tensor(linear_sum_assignment(gains, maximize=True)[1], device=masks.device)


def instance_losses(found: Instances, truths: list[Tensor]) -> dict[str, Tensor]:
    """Equations 4 and 5, for each true mask. `truths` are (animals, height, width) by frame."""
    truths = [one[: found.motion.shape[1]] for one in truths]
    queries = torch.cat([
        match(masks, motion, functional.avg_pool2d(own[:, None], 2)[:, 0])
        for masks, motion, own in zip(found.masks, found.motion, truths, strict=True)
    ])  # fmt: skip
    frames = torch.cat([torch.full((len(own),), n) for n, own in enumerate(truths)])
    targets, count = torch.cat(truths), max(len(queries), 1)
    moving = torch.zeros_like(found.motion)
    moving[frames, queries] = 1
    logits = doubled(found.masks[frames, queries, None])[:, 0]
    boxes = masks_to_boxes(targets > 0) + targets.new_tensor([0, 0, 1, 1])
    sums = {
        "motion": functional.binary_cross_entropy_with_logits(
            found.motion, moving, reduction="sum"
        ),
        "focal": FOCAL_WEIGHT * sigmoid_focal_loss(logits, targets, alpha=-1).mean((1, 2)).sum(),
        "dice": dice_losses(logits, targets).sum(),
        "box": (found.boxes[frames, queries] - boxes).abs().sum() / UNIT,
    }
    return {name: value / count for name, value in sums.items()}


def centre_loss(logits: Tensor, truths: list[Tensor]) -> Tensor:
    """A focal loss against a bell on each mask's centroid, a fifth of the mask's side wide."""
    bells = torch.zeros_like(logits)
    for frame, masks in enumerate(truths):
        if len(masks):
            areas = masks.sum((1, 2))[:, None]
            centroids = (masks[:, None] * places(masks)).sum((2, 3)) / areas
            squares = ((4 * places(logits) - centroids[..., None, None]) ** 2).sum(1)
            bells[frame] = (-squares / (2 * (areas[..., None] / 25).clamp(min=4))).exp().amax(0)
    errors = functional.binary_cross_entropy_with_logits(logits, bells, reduction="none")
    return (errors * (logits.sigmoid() - bells) ** 2).sum() / max(sum(map(len, truths)), 1)


def flow_loss(flow: Tensor, image: Tensor, earlier: Tensor) -> Tensor:
    """How unlike this image the warped earlier one is, and how rough the flow is."""
    fine = 4 * functional.interpolate(flow, scale_factor=4, mode="bilinear")
    image, earlier = (functional.avg_pool2d(one, 2) for one in (image, earlier))
    roughness = flow.diff(dim=2).abs().mean() + flow.diff(dim=3).abs().mean()
    return (warp(earlier, fine) - image).abs().mean() + SMOOTHNESS * roughness
