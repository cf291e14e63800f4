"""An image and a voxel grid become features of texture and of motion."""

from collections import OrderedDict
from itertools import pairwise
from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import FeaturePyramidNetwork

from baseline.networks.common import convolution

BINS = 10


class Features(NamedTuple):
    """The encoder's feature maps. All are (frames, channels, height, width)."""

    texture: Tensor  # at an eighth of the input's size
    motion: Tensor
    quarter: Tensor  # details of both branches, for sharp outlines
    half: Tensor


class CrossModalAttention(nn.Module):
    """Equations 1 and 2. Features are (pixels, channels), so the attention is among channels."""

    def __init__(self) -> None:
        super().__init__()
        self.log_temperature = nn.Parameter(torch.tensor(-2.0))

    def forward(self, image: Tensor, events: Tensor, event_mask: Tensor) -> tuple[Tensor, Tensor]:
        masked = events * event_mask
        temperature = self.log_temperature.exp() * image.shape[1]  # the same for any image size
        affinity = (image / temperature).mT @ masked  # divided first, or half precision overflows
        return masked @ affinity.softmax(-1) + image, image @ affinity.mT.softmax(-1) + events


class Encoder(nn.Module):
    def __init__(self, backbone: str, levels: int, channels: int, pretrained: bool) -> None:
        super().__init__()
        self.image_branch = timm.create_model(
            backbone, pretrained, in_chans=1, features_only=True, out_indices=range(levels)
        )
        sizes = [one["num_chs"] for one in self.image_branch.feature_info.get_dicts()]
        light = [channels // 4, channels // 2, channels, channels]
        self.event_branch = nn.ModuleList(
            convolution(*pair, 2) for pair in pairwise([BINS, *light])
        )
        self.image_pyramid = FeaturePyramidNetwork(sizes[2:], channels)
        self.event_pyramid = FeaturePyramidNetwork(light[2:], channels)
        self.attention = CrossModalAttention()
        self.quarter = convolution(sizes[1] + light[1], channels // 2, side=1)
        self.half_size = convolution(sizes[0] + light[0], channels // 4, side=1)

    def forward(self, images: Tensor, voxels: Tensor) -> Features:
        seen, felt = self.image_branch(images), [self.event_branch[0](voxels)]
        for layer in self.event_branch[1:]:
            felt.append(layer(felt[-1]))
        image = self.image_pyramid(OrderedDict(enumerate(seen[2:])))[0]
        events = self.event_pyramid(OrderedDict(enumerate(felt[2:])))[0]
        event_mask = functional.max_pool2d(voxels.abs().amax(1, keepdim=True), 8) > 0
        fused = self.attention(*(one.flatten(2).mT for one in (image, events, event_mask)))
        texture, motion = (one.mT.reshape(image.shape) for one in fused)
        quarter, half = (torch.cat([seen[level], felt[level]], 1) for level in (1, 0))
        return Features(texture, motion, self.quarter(quarter), self.half_size(half))
