"""Covering a blob with ellipses of known sizes. Places are complex numbers, x + iy."""

from dataclasses import dataclass, replace

import numpy as np

from evaluator.support.arrays import Array
from recordings import Mask

SLIMNESS = 1.9  # length over width
OUTSIDE = 0.6  # the cost of lying outside the blob, where covering a free part of it gains 1
STIFFNESS = 0.15  # the cost of leaving the expected place by one radius
SIDEWAYS = 2.0  # animals walk along their length, so a step across it counts this much more
TURNING = 0.2  # the cost of turning by one radian
STEPS = (0.3, 0.3, 0.15, 0.15, 0.07, 0.04)  # of the search, in radii and radians

_spiral = np.arange(150) + 0.5
DISC = np.sqrt(_spiral / len(_spiral)) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * _spiral)
_right, _down, TURNS = np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1)
SHIFTS = _right + 1j * _down


@dataclass(frozen=True)
class Ellipse:
    centre: complex
    angle: float
    area: float

    @staticmethod
    def around(points: Array, area: float) -> "Ellipse":
        centre = complex(points.mean())
        return Ellipse(centre, float(np.angle(((points - centre) ** 2).sum())) / 2, area)

    @property
    def radius(self) -> float:
        """The radius of a circle of the same area."""
        return float(np.sqrt(self.area / np.pi))

    def distances(self, points: Array) -> Array:
        """Squared distances from the centre, scaled to be 1 on the outline."""
        turned = (points - self.centre) * complex(np.exp(-1j * self.angle) / self.radius)
        squared: Array = turned.real**2 / SLIMNESS + turned.imag**2 * SLIMNESS
        return squared


def points_of(mask: Mask, step: int = 1) -> Array:
    rows, columns = mask.pixels[::step, ::step].nonzero()
    points: Array = step * (columns + 1j * rows) + complex(mask.left, mask.top)
    return points.astype(np.complex64) if len(points) else np.array([complex(*mask.centroid)])


def cover(blob: Mask, expected: list[Ellipse], doubts: list[float]) -> list[Ellipse]:
    """Moves ellipses in turn until they cover a blob. `doubts` loosen the ties to `expected`."""
    fitted, inside = list(expected), np.pad(blob.pixels, 1)
    corner = complex(blob.left - 1.5, blob.top - 1.5)
    shape = DISC.real * np.sqrt(SLIMNESS) + 1j * DISC.imag / np.sqrt(SLIMNESS)
    for step in STEPS:
        for n, (prior, doubt) in enumerate(zip(expected, doubts, strict=True)):
            one = fitted[n]
            centres, angles = one.centre + step * one.radius * SHIFTS, one.angle + step * TURNS
            points = centres[:, None] + one.radius * np.exp(1j * angles)[:, None] * shape
            rows = (points - corner).imag.astype(int).clip(0, inside.shape[0] - 1)
            columns = (points - corner).real.astype(int).clip(0, inside.shape[1] - 1)
            free = np.ones(points.shape, bool)
            for other in fitted[:n] + fitted[n + 1 :]:
                free &= other.distances(points) > 1
            gains = np.where(inside[rows, columns], free, -OUTSIDE)
            moves = (centres - prior.centre) * np.exp(-1j * prior.angle) / one.radius
            costs = STIFFNESS * (moves.real**2 + SIDEWAYS * moves.imag**2)
            costs += TURNING * (angles - prior.angle) ** 2
            best = (gains.mean(axis=1) - costs / doubt).argmax()
            fitted[n] = replace(one, centre=centres[best], angle=angles[best])
    return fitted
