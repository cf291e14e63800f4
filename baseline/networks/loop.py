"""The one training loop of our networks: seeded, resumable, and validated as it goes."""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baseline.networks import curves
from baseline.networks.common import DEVICE, half_precision
from baseline.stages import TrainingJob
from recordings.files.atomic import whole_or_nothing
from recordings.progress import progress

WARM_UP = 0.03
CHECKPOINT_SECONDS = 60
VALIDATIONS = 4


def fit(
    state: dict[str, Tensor],
    next_loss: Callable[[np.random.Generator], dict[str, Tensor]],
    job: TrainingJob,
    steps: int,
    learning_rate: float,
    accumulate: int = 1,
    save: Callable[[Path], None] | None = None,
) -> None:
    """Adam with a warm-up and a cosine decay, over `steps` or by the job's clock.

    `state` is all that changes in the network, and `save` writes weights for validation.
    """
    parameters = [one for one in state.values() if one.requires_grad]
    optimizer = torch.optim.Adam(parameters, learning_rate, fused=True)
    scaler = torch.amp.GradScaler(DEVICE.type, enabled=DEVICE.type == "cuda")
    helpers: dict[str, Any] = {"optimizer": optimizer, "scaler": scaler}
    done, history = _resume(job, state, helpers)
    start = saved = time.monotonic()
    done_before = done
    with progress("Training", unit="%", total=100) as bar:
        while done < 1:
            rate = min(0.1 + done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
            optimizer.param_groups[0]["lr"] = learning_rate * rate
            random = np.random.default_rng([job.seed, len(history)])
            for _ in range(accumulate):
                with half_precision():
                    parts = next_loss(random)
                loss = torch.stack(list(parts.values())).sum()
                torch.autograd.backward(scaler.scale(loss / accumulate))
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            history.append({name: value.item() for name, value in parts.items()})
            passed, done = int(done * VALIDATIONS), len(history) / max(steps, 1)
            if job.seconds:
                done = done_before + (time.monotonic() - start) / job.seconds
            is_due = int(done * VALIDATIONS) > passed
            if is_due and save and (hota := job.validate(save)) is not None:
                history[-1][curves.SCORE] = hota
                bar.write(f"Validation HOTA after {len(history):,} steps: {hota:.3f}", sys.stderr)
            if time.monotonic() - saved > CHECKPOINT_SECONDS and done < 1:
                kept = {name: one.state_dict() for name, one in helpers.items()}
                kept |= {"state": state, "done": done, "history": history, "of": job.recipe}
                with whole_or_nothing(job.checkpoint) as partial:
                    torch.save(kept, partial)
                curves.draw(history, job.curves)
                saved = time.monotonic()
            bar.set_postfix(loss=loss.item(), refresh=False)
            bar.update(min(int(100 * done), 100) - bar.n)
    curves.draw(history, job.curves)


def _resume(
    job: TrainingJob, state: dict[str, Tensor], helpers: dict[str, Any]
) -> tuple[float, list[dict[str, float]]]:
    """The share of the training that is over, and the losses of its steps."""
    if not job.checkpoint.is_file():
        return 0, []
    kept = torch.load(job.checkpoint, "cpu", weights_only=True)
    if kept["of"] != job.recipe:
        print(f"{job.checkpoint} is of other options or data. Starting anew.", file=sys.stderr)
        return 0, []
    for name, tensor in state.items():
        tensor.detach().copy_(kept["state"][name])
    for name, helper in helpers.items():
        if kept[name]:  # a CPU has no scaler
            helper.load_state_dict(kept[name])
    print(f"Resuming at {kept['done']:.0%}, from {job.checkpoint}.", file=sys.stderr)
    return kept["done"], kept["history"]
