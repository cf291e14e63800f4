import torch
from torch import Tensor, nn

from baseline.fusion import losses
from baseline.fusion.decoder import Decoder, Instances
from baseline.fusion.encoder import Encoder
from baseline.fusion.flow import FlowGate

WEIGHTS = {
    "motion": 1,
    "focal": 1,
    "dice": 4,
    "box": 0.3,
    "centres": 1,
    "flow": 1,
    "contrast": 0.05,
}


class FusionNetwork(nn.Module):
    def __init__(
        self, backbone: str, levels: int, channels: int, layers: int, queries: int,
        pretrained: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        self.encoder = Encoder(backbone, levels, channels, pretrained)
        self.memory = FlowGate(channels)
        self.decoder = Decoder(channels, layers, queries)
        self.projection = nn.Linear(channels, channels)

    def forward(
        self, images: Tensor, voxels: Tensor, last: Tensor | None = None
    ) -> tuple[Instances, Tensor]:
        """The instances of frames in a row, and the `last` of the next call."""
        features = self.encoder(images, voxels)
        texture = features.texture
        earlier = torch.cat([texture[:1] if last is None else last, texture[:-1]])
        fused, _ = self.memory(texture, earlier, features.motion)
        return self.decoder(features._replace(texture=fused)), texture[-1:]

    def loss(
        self, images: Tensor, voxels: Tensor, truths: list[Tensor], shown: Tensor
    ) -> dict[str, Tensor]:
        """The losses for pairs of frames. `shown` says if each gets its image and its events."""
        inputs = images * shown[:, 0, None, None, None], voxels * shown[:, 1, None, None, None]
        features = self.encoder(*inputs)
        earlier = features.texture[::2].repeat_interleave(2, 0)
        fused, flow = self.memory(features.texture, earlier, features.motion)
        found = self.decoder(features._replace(texture=fused))
        pooled = (self.projection(one.mean((2, 3))).unflatten(0, (-1, 2)) for one in features[:2])
        parts = losses.instance_losses(found, truths) | {
            "centres": losses.centre_loss(found.centres, truths),
            "flow": losses.flow_loss(flow, images, images[::2].repeat_interleave(2, 0)),
            "contrast": losses.contrastive(*pooled),
        }
        return {name: WEIGHTS[name] * value for name, value in parts.items()}
