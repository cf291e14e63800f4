"""Queries, each of which may become an animal with a mask, a box and a motion score.

A query starts at a peak of a map of centres, and sees places relative to it. Unlike the paper's
free queries, it need not learn where to look.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from baseline.fusion.encoder import Features
from baseline.fusion.flow import places, sample
from baseline.networks.common import convolution, doubled

HEADS = 4
UNIT = 16  # pixels of the input, about a small animal's radius: the heads' unit of length


class Instances(NamedTuple):
    """What the network finds, by frame and query, in pixels of the input."""

    masks: Tensor  # logits, at half the size
    motion: Tensor  # logits
    boxes: Tensor  # left, top, right, bottom
    centres: Tensor  # by frame alone: logits, at a quarter of the size


class Decoder(nn.Module):
    def __init__(self, channels: int, layers: int, queries: int) -> None:
        super().__init__()
        self.queries, fine = queries, channels // 4
        self.context = nn.Sequential(
            convolution(2 * channels, channels), convolution(channels, channels)
        )
        self.quarter = convolution(channels + channels // 2, channels // 2)
        self.half_size = convolution(channels // 2 + fine, fine)
        self.centres = nn.Conv2d(channels // 2, 1, 3, padding=1)
        self.pixels = nn.Conv2d(fine, fine + 2, 1)
        self.query = nn.Linear(channels + channels // 2, channels)
        layer = nn.TransformerDecoderLayer(
            channels, HEADS, 2 * channels, 0, batch_first=True, norm_first=True
        )
        self.mask_branch, self.motion_branch = (nn.TransformerDecoder(layer, layers) for _ in "ab")
        self.mask_head = nn.Linear(channels, fine + 7)
        self.box_head = nn.Linear(channels, 4)
        self.motion_head = nn.Linear(channels, 1)
        for head in (self.mask_head, self.box_head, self.motion_head):
            nn.init.normal_(head.weight, std=0.01)

    def forward(self, features: Features) -> Instances:
        context = self.context(torch.cat([features.texture, features.motion], 1))
        quarter = self.quarter(torch.cat([doubled(context), features.quarter], 1))
        pixels = self.pixels(self.half_size(torch.cat([doubled(quarter), features.half], 1)))
        centres = self.centres(quarter).float() - 4
        is_peak = centres == functional.max_pool2d(centres, 3, 1, 1)
        heights, cells = (centres - 4 * ~is_peak).flatten(1).topk(self.queries)
        anchors = 4 * places(centres).flatten(1).T[cells]
        seen = [sample(one, anchors[:, None] / step) for one, step in ((context, 8), (quarter, 4))]
        queries = self.query(torch.cat(seen, 1)[:, :, 0].mT)
        cells = 8 * places(context).flatten(1).T
        near = {"tgt_mask": _nearness(anchors, anchors), "memory_mask": _nearness(anchors, cells)}
        shapes = self.mask_branch(queries, features.texture.flatten(2).mT, **near)
        movers = self.motion_branch(queries, features.motion.flatten(2).mT, **near)
        motion = self.motion_head(movers)[..., 0] + heights
        reach = self.box_head(shapes).float() + anchors.new_tensor([-1, -1, 1, 1])
        masks = self._masks(self.mask_head(shapes), pixels, anchors)
        return Instances(masks, motion, anchors.repeat(1, 1, 2) + UNIT * reach, centres[:, 0])

    def _masks(self, heads: Tensor, pixels: Tensor, anchors: Tensor) -> Tensor:
        """How well a pixel's features fit a query, less its distance under the query's ellipse.

        Each pixel first shifts itself, and learns to do so towards its own animal.
        """
        likeness = torch.einsum("fqc,fchw->fqhw", heads[..., 7:], pixels[:, 2:])
        level, right, down, a, b, c, d = heads[..., :7, None, None].float().unbind(2)
        spots = 2 * places(pixels) / UNIT + pixels[:, :2].float() / 2
        x = spots[:, None, 0] - (anchors[..., 0, None, None] / UNIT + right)
        y = spots[:, None, 1] - (anchors[..., 1, None, None] / UNIT + down)
        distances = (((1 + a) * x + b * y) ** 2 + (c * x + (1 + d) * y) ** 2 + 0.1).sqrt()
        masks: Tensor = 4 * (likeness + level + 0.8 - distances)
        return masks


def _nearness(anchors: Tensor, others: Tensor) -> Tensor:
    """What is added to attention: each head looks twice as far as the one before."""
    distances = (anchors[:, :, None] - others[..., None, :, :]).norm(dim=-1) / UNIT
    ranges = 0.25 * 2 ** torch.arange(HEADS, device=anchors.device)
    return torch.flatten(-distances[:, None] / ranges[:, None, None], 0, 1)
