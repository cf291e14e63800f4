"""The previous frame's features, carried along an optical flow and let in through a gate."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from baseline.networks.common import convolution


def places(like: Tensor) -> Tensor:
    """(2, height, width): x and y of the centre of each cell, in cells."""
    rows, columns = (torch.arange(side, device=like.device) + 0.5 for side in like.shape[-2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))


def sample(maps: Tensor, points: Tensor) -> Tensor:
    """The maps' values at `points`, which are (frames, rows, columns, 2), in cells."""
    grid = 2 * points.float() / points.new_tensor(maps.shape[:1:-1]).float() - 1
    return functional.grid_sample(maps.float(), grid, padding_mode="border", align_corners=False)


def warp(earlier: Tensor, flow: Tensor) -> Tensor:
    """The earlier maps, moved along a `flow` that points from each cell to where it was."""
    return sample(earlier, (places(flow) + flow).permute(0, 2, 3, 1))


class FlowGate(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        last = nn.Conv2d(channels // 2, 2, 3, padding=1, bias=False)
        nn.init.zeros_(last.weight)
        self.flow = nn.Sequential(convolution(3 * channels, channels // 2), last)
        self.gate = nn.Conv2d(2 * channels, channels, 1)

    def forward(self, texture: Tensor, earlier: Tensor, motion: Tensor) -> tuple[Tensor, Tensor]:
        """The fused texture, and the flow."""
        flow = self.flow(torch.cat([texture, earlier, motion], 1)).float()
        warped = warp(earlier, flow).to(texture.dtype)
        gate = (self.gate(torch.cat([texture, warped], 1)) - 2).sigmoid()  # nearly shut at first
        return texture + gate * (warped - texture), flow
