"""Covering a blob with ellipses of known sizes. Places are complex numbers, x + iy."""

from dataclasses import dataclass, replace

import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel
from recordings import Mask

OUTSIDE = 0.6  # the cost of lying outside the blob, where covering a free part of it gains 1
STIFFNESS = 0.15  # the cost of leaving the expected place by one radius
SIDEWAYS = 2.0  # animals walk along their length, so a step across it counts this much more
TURNING = 0.2  # the cost of turning by one radian
STEPS = (0.5, 0.3, 0.3, 0.15, 0.15, 0.07, 0.04)  # of the search, in radii and radians

_spiral = np.arange(150) + 0.5
DISC = np.sqrt(_spiral / len(_spiral)) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * _spiral)
_right, _down, TURNS = np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1)
SHIFTS = _right + 1j * _down


@dataclass(frozen=True)
class Ellipse:
    centre: complex
    angle: float
    area: float
    slimness: float  # length over width

    @staticmethod
    def around(points: Array, area: float, slimness: float) -> Ellipse:
        centre = complex(points.mean())
        return Ellipse(centre, float(np.angle(((points - centre) ** 2).sum())) / 2, area, slimness)

    @property
    def radius(self) -> float:
        """The radius of a circle of the same area."""
        return float(np.sqrt(self.area / np.pi))

    def distances(self, points: Array) -> Array:
        """Squared distances from the centre, scaled to be 1 on the outline."""
        turned = (points - self.centre) * complex(np.exp(-1j * self.angle) / self.radius)
        squared: Array = turned.real**2 / self.slimness + turned.imag**2 * self.slimness
        return squared


def points_of(mask: Mask, step: int = 1) -> Array:
    rows, columns = mask.pixels[::step, ::step].nonzero()
    points: Array = step * (columns + 1j * rows) + complex(mask.left, mask.top)
    return points.astype(np.complex64) if len(points) else np.array([complex(*mask.centroid)])


def likeness_to_ellipse(points: Array, step: int) -> float:
    """The share of these points that the ellipse with their area and spread holds."""
    across, along = np.sqrt(np.linalg.eigvalsh(np.cov(points.real, points.imag, bias=True)) + 0.1)
    ellipse = Ellipse.around(points, len(points) * step**2, along / across)
    return float((ellipse.distances(points) < 1).mean())


def cover(blob: Mask, expected: list[Ellipse], doubts: list[float]) -> list[Ellipse]:
    """Moves ellipses in turn until they cover a blob. `doubts` loosen the ties to `expected`."""
    centres, angles, radii = (
        np.array([getattr(one, name) for one in expected]) for name in ("centre", "angle", "radius")
    )
    corner, stretch = complex(blob.left - 0.5, blob.top - 0.5), np.sqrt(expected[0].slimness)
    centres -= corner
    _search(np.ascontiguousarray(blob.pixels), centres, angles, radii, stretch, np.array(doubts))
    return [
        replace(one, centre=centre + corner, angle=angle)
        for one, centre, angle in zip(expected, centres.tolist(), angles.tolist(), strict=True)
    ]


@kernel
def _search(
    inside: Array, centres: Array, angles: Array, radii: Array, stretch: float, doubts: Array
) -> None:
    first_centres, first_angles = centres.copy(), angles.copy()
    for step in STEPS:
        for n in range(len(centres)):
            best, start, start_angle = -np.inf, centres[n], angles[n]
            frames = np.exp(-1j * angles) / radii
            for move in range(len(TURNS)):
                centre = start + step * radii[n] * SHIFTS[move]
                angle = start_angle + step * TURNS[move]
                moved = (centre - first_centres[n]) * np.exp(-1j * first_angles[n]) / radii[n]
                cost = STIFFNESS * (moved.real**2 + SIDEWAYS * moved.imag**2)
                cost += TURNING * (angle - first_angles[n]) ** 2
                turn = radii[n] * np.exp(1j * angle)
                gain = _gain(inside, n, centre, turn, centres, frames, stretch) - cost / doubts[n]
                if gain > best:
                    best, centres[n], angles[n] = gain, centre, angle


@kernel
def _gain(
    inside: Array, n: int, centre: complex, turn: complex,
    centres: Array, frames: Array, stretch: float,
) -> float:  # fmt: skip
    """The mean over points in ellipse `n`. `frames` turn each ellipse's offsets into its own."""
    total = 0.0
    for spot in DISC:
        point = centre + turn * complex(spot.real * stretch, spot.imag / stretch)
        is_in_box = 0 <= point.imag < inside.shape[0] and 0 <= point.real < inside.shape[1]
        if not (is_in_box and inside[int(point.imag), int(point.real)]):
            total -= OUTSIDE
            continue
        is_free = True
        for other in range(len(centres)):
            own = (point - centres[other]) * frames[other]
            is_free &= other == n or (own.real / stretch) ** 2 + (own.imag * stretch) ** 2 > 1
        total += is_free
    return total / len(DISC)
