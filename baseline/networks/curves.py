"""A picture of how a training goes."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

SCORE = "validation HOTA"
MOST_POINTS = 60


def draw(history: list[dict[str, float]], path: Path) -> None:
    """Plots `history`, which has each step's losses by name, and after some steps the score."""
    scores = {step: one[SCORE] for step, one in enumerate(history, 1) if SCORE in one}
    figure = Figure((11 if scores else 6, 4), layout="constrained")
    panels = figure.subplots(1, 1 + bool(scores), squeeze=False, sharex=True)[0]
    spans = np.array_split(np.arange(len(history)), min(len(history), MOST_POINTS))
    for name in [name for name in history[0] if name != SCORE]:
        losses = np.array([one[name] for one in history])
        panels[0].plot([s.mean() + 1 for s in spans], [losses[s].mean() for s in spans], label=name)
    panels[0].set(title="Losses, as weighted", xlabel="step")
    panels[0].legend()
    if scores:
        panels[1].plot(list(scores), list(scores.values()), marker="o")
        panels[1].set(title="Validation HOTA", xlabel="step", ylim=(0, 1))
    figure.savefig(path)
