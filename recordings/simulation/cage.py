"""What stands still: bedding, walls, objects and light.

Places are complex numbers, x + iy. Lengths are pixels of a 1280x720 frame, times `scale`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings.simulation.textures import blurred, clouds, points

CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)
SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


@dataclass(frozen=True)
class Cage:
    light: Array  # float32. A white surface in it has this grey value.
    empty: Array  # float32: the grey values with no animal in the cage
    roofs: Array  # bool: what hides an animal
    corners: tuple[complex, complex]  # of the floor


def random_cage(random: np.random.Generator, size: tuple[int, int], scale: float) -> Cage:
    height, width = size
    near = complex(random.uniform(0.07, 0.13) * width, random.uniform(0, 0.07) * height)
    far = complex(random.uniform(0.82, 0.92) * width, random.uniform(0.96, 1.0) * height)
    surface = _bedding(random, size, scale)
    _add_walls(random, surface, near, far, scale)
    roofs = np.zeros(size, bool)
    # One object to a cell of a 3x2 grid, so that they leave the floor between them open.
    cells = random.permutation([complex(x, y) for x in (0.13, 0.5, 0.87) for y in (0.25, 0.77)])
    for make, cell in zip((_house, _bowl, _paper, _plate, _bowl), cells, strict=False):
        place = near + complex(cell.real * (far - near).real, cell.imag * (far - near).imag)
        place += complex(*random.normal(0, 25 * scale, 2))
        outline = make(random, surface, place, scale)
        if make is _house:
            roofs |= outline
    light = _light(random, size, scale)
    return Cage(light, blurred(surface, 0.6) * light, roofs, (near, far))


def _bedding(random: np.random.Generator, size: tuple[int, int], scale: float) -> Array:
    surface = np.full(size, 0.2, np.float32)
    chip = max(2.0 * scale, 0.8)
    count = int(surface.size / chip**2 / 3.5)
    places = random.uniform(0, size[1], count) + 1j * random.uniform(0, size[0], count)
    turns = np.exp(1j * random.uniform(0, np.pi, (count, 1)))
    shapes = SQUARE.real * random.uniform(0.6, 1.7, (count, 1)) + 0.75j * SQUARE.imag
    shades = 0.55 * np.exp(random.normal(0, 0.33, count))
    for corners, shade in zip(points(places[:, None] + chip * turns * shapes), shades, strict=True):
        cv2.fillConvexPoly(surface, corners, shade)
    return surface * np.exp(0.08 * clouds(random, size, 40 * scale))


def _add_walls(
    random: np.random.Generator, surface: Array, near: complex, far: complex, scale: float
) -> None:
    height, width = size = surface.shape
    walls = 0.4 + 0.05 * clouds(random, size, 170 * scale) + 0.008 * clouds(random, size, 9 * scale)
    for rim in (0.012, 0.025, 0.93, 0.95):
        ends = width * (rim + random.normal(0, 0.004, 2)) + np.array([0, 1j * height])
        thickness = max(1, round(random.uniform(2, 9) * scale))
        cv2.polylines(walls, [points(ends)], False, random.uniform(0.2, 1.1), thickness)
    walls[:, int(random.uniform(0.96, 1) * width) :] = 0.005
    floor = np.zeros(size, np.float32)
    floor[int(near.imag) : int(far.imag), int(near.real) : int(far.real)] = 1
    floor = np.clip(
        6 * (blurred(floor, 9 * scale) - 0.5) + clouds(random, size, 5 * scale) / 3, 0, 1
    )
    surface[:] = floor * surface + (1 - floor) * blurred(walls, 1.5 * scale)


def _put(
    surface: Array, outline: Array, shade: Callable[[Array], Array], scale: float, rim: float = 0
) -> Array:
    """Lay an object with its shadow on the surface. `shade` is given what lies under it."""
    inside = np.zeros(surface.shape, np.uint8)
    cv2.fillPoly(inside, [points(outline)], 1)
    surface *= 1 - 0.55 * blurred(inside, 9 * scale) * (1 - inside)
    surface[:] = np.where(inside, shade(surface), surface)
    if rim:
        cv2.polylines(surface, [points(outline)], True, rim, max(1, round(3 * scale)))
    return inside.astype(bool)


def _house(random: np.random.Generator, surface: Array, place: complex, scale: float) -> Array:
    shape = SQUARE.real * random.uniform(90, 155) + 1j * SQUARE.imag * random.uniform(80, 130)
    outline = place + scale * shape * np.exp(1j * random.normal(0, 0.15))
    size = surface.shape
    stains = 0.15 * clouds(random, size, 70 * scale) + 0.06 * clouds(random, size, 4 * scale)
    crumbs = clouds(random, size, 5 * scale) > 2.9
    roof = random.uniform(0.1, 0.3) * np.exp(stains) + 0.6 * crumbs
    return _put(surface, outline, lambda _: roof, scale, rim=0.2)


def _bowl(random: np.random.Generator, surface: Array, place: complex, scale: float) -> Array:
    radius = scale * random.uniform(80, 125)
    rows, columns = np.ogrid[: surface.shape[0], : surface.shape[1]]
    offsets = (columns + 1j * rows - place) / radius
    ribs = 0.26 + 0.03 * np.sin(70 * np.angle(offsets)) - 0.08 * offsets.real
    glint = 2 * np.exp(-(np.abs(offsets - 0.2 * random.choice(CIRCLE)) ** 2) / 0.004)
    inside = _put(surface, place + radius * CIRCLE, lambda under: ribs + 0.15 * under, scale, 0.35)
    _put(surface, place + 0.55 * radius * CIRCLE, lambda under: 0.5 * under + glint, scale, 0.45)
    return inside


def _paper(random: np.random.Generator, surface: Array, place: complex, scale: float) -> Array:
    outline = place + scale * random.uniform(45, 105) * CIRCLE[::4] * random.uniform(0.8, 1.35, 12)
    size = surface.shape
    folds = np.abs(clouds(random, size, 45 * scale)) ** 0.5
    sheet = random.uniform(0.5, 0.8) + 0.22 * folds + 0.03 * clouds(random, size, 3 * scale)
    return _put(surface, outline, lambda _: sheet, scale)


def _plate(random: np.random.Generator, surface: Array, place: complex, scale: float) -> Array:
    """Tinted plastic, through which the bedding shows."""
    corners = np.roll(CIRCLE, random.integers(48))[::16] * random.uniform(70, 150, 3)
    return _put(surface, place + scale * corners, lambda under: 0.08 + 0.35 * under, scale, 0.3)


def _light(random: np.random.Generator, size: tuple[int, int], scale: float) -> Array:
    """A pool of light on the floor, dim corners, and a glare on one wall."""
    rows, columns = np.ogrid[: size[0], : size[1]]
    places = columns / size[1] + 1j * rows / size[0]
    pool = complex(random.uniform(0.3, 0.7), random.uniform(0.25, 0.6))
    glare = complex(random.choice([0.03, 0.95]), random.uniform(0, 0.5))
    light = 65 + 145 * np.exp(-(np.abs(places - pool) ** 2) / random.uniform(0.08, 0.25))
    spread = ((places - glare).real / 0.085) ** 2 + ((places - glare).imag / 0.25) ** 2
    light += random.uniform(200, 1100) * np.exp(-spread)
    result: Array = (light * np.exp(0.1 * clouds(random, size, 220 * scale))).astype(np.float32)
    return result
