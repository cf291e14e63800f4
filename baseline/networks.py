"""Where networks run, at which precision, and how one is fitted."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import torch
from torch import Tensor

from recordings.progress import counter

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
THREADS = torch.get_num_threads()  # ultralytics lowers this for the whole process
WARM_UP = 0.03


def half_precision() -> torch.autocast:
    """On a GPU, and on those CPUs that it makes quicker."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    features = torch.cpu.get_capabilities()
    return torch.autocast("cpu", enabled=bool(features.get("avx512_bf16")))


def shares_done(steps: int, seconds: float | None) -> Iterator[float]:
    """For each step, how much of the training is over: by the clock, if there is a time limit."""
    start = time.monotonic()
    for step in count():
        done = (time.monotonic() - start) / seconds if seconds and step else step / max(steps, 1)
        if done >= 1:
            return
        yield done


def fit(
    parameters: Sequence[Tensor],
    next_loss: Callable[[], Tensor],
    schedule: Iterator[float],
    learning_rate: float,
    accumulate: int = 1,
) -> None:
    """Adam, with a warm-up and a cosine decay."""
    optimizer = torch.optim.Adam(parameters, learning_rate)
    scaler = torch.amp.GradScaler(DEVICE.type, enabled=DEVICE.type == "cuda")
    with counter("Training", "%", 100) as bar:
        for done in schedule:
            rate = min(0.1 + done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
            optimizer.param_groups[0]["lr"] = learning_rate * rate
            for _ in range(accumulate):
                with half_precision():
                    loss = next_loss()
                torch.autograd.backward(scaler.scale(loss / accumulate))
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            bar.set_postfix(loss=loss.item(), refresh=False)
            bar.update(int(100 * done) - bar.n)
