"""SAM and SAM 2, from the Hugging Face hub or a folder, at a size of our choice."""

from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import interpolate

from baseline.networks.common import DEVICE
from evaluator.errors import InvalidInput, shown
from evaluator.support.arrays import Array

NATIVE_SIZE = 1024
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load_sam(model: str, size: int, video: bool = False) -> Any:
    try:
        is_sam2 = transformers.AutoConfig.from_pretrained(model).model_type.startswith("sam2")
        if size % 32 or size < 64 or not (is_sam2 or size == NATIVE_SIZE):
            raise InvalidInput(
                f"SAM's size must be 1024, and SAM 2's a multiple of 32, not {size}."
            )
        kind: Any = transformers.Sam2Model if is_sam2 else transformers.SamModel
        kind = transformers.Sam2VideoModel if video else kind
        config = kind.config_class.from_pretrained(model)
        if is_sam2:
            _resize(config, size)
        return kind.from_pretrained(model, config=config).to(DEVICE).eval()
    except (OSError, ValueError) as error:
        raise InvalidInput(
            f"Cannot load {shown(model, 200)} ({shown(error, 200)}). Add --small to the command "
            f"for the smallest network, or fetch this one with:\n  hf download {shown(model, 200)}"
        ) from None


def as_input(images: list[Array], size: int) -> Tensor:
    """Grey or RGB images, stretched to a square and normalized."""
    planes = (torch.from_numpy(np.atleast_3d(one)).to(DEVICE).permute(2, 0, 1) for one in images)
    squares = [
        interpolate(one[None] / 255, (size, size), mode="bilinear", antialias=True)
        for one in planes
    ]
    mean, spread = torch.tensor([MEAN, SPREAD], device=DEVICE)[:, :, None, None]
    return torch.cat(squares).sub(mean).div(spread)


def _resize(config: Any, size: int) -> None:
    config.image_size = config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_config.image_size = [size, size]
    config.vision_config.backbone_feature_sizes = [[size // step] * 2 for step in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [size // 16] * 2
