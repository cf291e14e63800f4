"""What our networks share: their device and precision, a few blocks, and their weights files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from evaluator.errors import InvalidInput, shown

DEVICE = torch.device(
    "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
)
THREADS = torch.get_num_threads()  # ultralytics lowers this for the whole process


def half_precision() -> torch.autocast:
    """A context of mixed precision: on a GPU, and on those CPUs that it makes quicker."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    features = torch.cpu.get_capabilities()
    return torch.autocast("cpu", enabled=DEVICE.type == "cpu" and bool(features.get("avx512_bf16")))


def placed[Network: nn.Module](network: Network) -> Network:
    return network.to(device=DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def convolution(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2, mode="bilinear")


def dice_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Dice's loss for each of (masks, height, width)."""
    chances = logits.sigmoid()
    return 1 - (2 * (chances * targets).sum((1, 2)) + 1) / ((chances + targets).sum((1, 2)) + 1)


def save(network: nn.Module, shape: dict[str, Any], width: int, path: Path) -> None:
    """Writes the weights, the arguments that build the network, and the width of its input."""
    state = {name: value.contiguous() for name, value in network.state_dict().items()}
    safetensors.torch.save_file(state, path, {"shape": json.dumps(shape), "width": str(width)})


def load[Network: nn.Module](
    kind: Callable[..., Network], path: Path | None
) -> tuple[Network, int]:
    """What `save` wrote: the network, ready to run, and its width."""
    with opened(path) as (made, state):
        network, width = kind(**json.loads(made["shape"])), int(made["width"])
        network.load_state_dict(state)
    return placed(network).eval(), width


@contextmanager
def opened(path: Path | None) -> Iterator[tuple[dict[str, str], dict[str, Tensor]]]:
    """A weights file's notes and tensors. If they do not fit their use, the file is refused."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            yield file.metadata(), safetensors.torch.load_file(path)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InvalidInput(f"{path} holds no weights of this stage ({shown(error)}).") from None
