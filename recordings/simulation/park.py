"""Four people in coloured suits on a lawn, as any camera sees them. Lengths are metres, z is up."""

import colorsys
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings.simulation.textures import blurred, clouds

SUIT_HUES = (24, 187, 226, 357)  # orange, cyan, blue, and a red that reaches across 0
SHADE = np.array([0.3, 0.32, 0.36], np.float32)  # skylight alone is dimmer, and bluer
GAMMA = 2.2
LAWN, TEXELS = 80, 1600  # the lawn's side, in metres and in pixels of its texture


def _linear_rgb(hue: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue / 360, saturation, value), np.float32) ** GAMMA


@dataclass(frozen=True)
class Viewpoint:
    """A camera with a distorting lens."""

    size: tuple[int, int]
    matrix: Array
    distortion: Array
    rotation: Array
    position: Array

    def project(self, points: Array) -> Array:
        seen, still = (np.reshape(points, (-1, 3)) - self.position) @ self.rotation.T, np.zeros(3)
        return cv2.projectPoints(seen, still, still, self.matrix, self.distortion)[0].reshape(-1, 2)

    @cached_property
    def rays(self) -> Array:
        """(height, width, 3): the direction in which each pixel looks."""
        pixels = np.mgrid[: self.size[1], : self.size[0]].T.reshape(-1, 1, 2).astype(np.float32)
        until = cv2.TERM_CRITERIA_COUNT, 20, 0
        plain = cv2.undistortImagePoints(pixels, self.matrix, self.distortion, None, until)
        rays: Array = np.c_[plain.reshape(-1, 2), np.ones(len(pixels))]
        rays = rays @ np.linalg.inv(self.matrix).T @ self.rotation
        return np.asarray(rays.reshape(*self.size, 3), np.float32)

    def look_at(self, texture: Array, corner: Array, right: Array, down: Array) -> Array:
        """A flat picture that begins at `corner`. `right` and `down` are one of its pixels."""
        to_picture = np.linalg.inv(np.column_stack([right, down, corner - self.position]))
        places = cv2.transform(self.rays, to_picture)
        places = np.ascontiguousarray(places[..., :2] / np.maximum(places[..., 2:], 1e-6))
        x, y = cv2.split(places.clip(-(2**14), 2**14))
        return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


class Park:
    """A lawn on which people walk to and fro across `area`, past each other and into shade."""

    def __init__(self, random: np.random.Generator, centre: Array, area: Array) -> None:
        self._centre, self._area = centre, area
        self._phases = random.uniform(0, 2 * np.pi, (len(SUIT_HUES), 3))
        self._speeds = random.uniform(1.1, 2.2, len(SUIT_HUES))
        size = TEXELS, TEXELS
        green = (clouds(random, size, 40) + clouds(random, size, 3))[..., None] > -0.6
        self._lawn = np.where(green, _linear_rgb(95, 0.7, 0.5), _linear_rgb(62, 0.62, 0.55))
        self._lawn[TEXELS // 2 - 20 : TEXELS // 2 + 20] = _linear_rgb(35, 0.15, 0.6)  # a footpath
        self._lawn *= np.exp(0.25 * clouds(random, size, 2))[..., None]
        sun = blurred(clouds(random, size, 70) > 0, 5)[..., None]
        self._light = (SHADE + sun * (1 - SHADE)).astype(np.float32)

    def empty(self, view: Viewpoint) -> Array:
        """Linear RGB."""
        right, down, _ = np.eye(3) * LAWN / TEXELS
        corner = self._centre - [LAWN / 2, LAWN / 2, 0]
        return view.look_at(self._lawn * self._light, corner, right, down)

    def limbs(self, person: int, time: float) -> tuple[Array, Array]:
        """Both ends of the trunk, head, legs and arms, and the thickness of each."""
        (across, along, stride), speed = self._phases[person], self._speeds[person]
        turn = speed * time / self._area[0]
        foot = self._centre + self._area * [np.sin(turn + across), np.sin(turn / 2 + along), 0]
        swing = 0.28 * np.sin(4 * speed * time + stride)
        ends = [
            *(((0, 0.95), (0, 1.38)), ((0, 1.55), (0, 1.68))),
            *(((0.08 * side, 0.9), (side * swing, 0.08)) for side in (-1, 1)),
            *(((0.2 * side, 1.42), (side * (0.25 + swing / 2), 0.85)) for side in (-1, 1)),
        ]
        return foot + np.insert(ends, 1, 0, axis=2), np.array([0.36, 0.22, 0.17, 0.17, 0.11, 0.11])

    def paint(self, view: Viewpoint, canvas: Array, time: float) -> Array:
        """Paints the people, and returns the number of the foremost that touches each pixel."""
        labels = np.zeros(view.size, np.uint8)
        bodies = [self.limbs(person, time) for person in range(len(SUIT_HUES))]
        for person in np.argsort([-ends[0, 0, 1] for ends, _ in bodies]):
            ends, widths = bodies[person]
            window, cover = _silhouette(view, ends, widths)
            column, row = ((ends[0, 0] - self._centre)[:2] / LAWN + 0.5) * TEXELS
            light = cv2.getRectSubPix(self._light, (1, 1), (column, row))
            colour = _linear_rgb(SUIT_HUES[person], 0.85, 0.85) * light
            if canvas.ndim == 2:  # to an event camera, every suit is bright in the infrared
                canvas[window] += cover * (0.7 * light.mean() - canvas[window])
            else:
                canvas[window] += cover[..., None] * (colour - canvas[window])
            labels[window][cover > 0] = person + 1
        return labels


def _silhouette(view: Viewpoint, ends: Array, widths: Array) -> tuple[tuple[slice, slice], Array]:
    """A window of the image, and the share of each of its pixels that the person covers."""
    points = view.project(ends).reshape(-1, 2, 2)
    zoom = np.linalg.norm(view.project(ends[0, 0] + [0.1, 0, 0]) - points[0, 0]) / 0.1
    near = (points.min(axis=(0, 1)) - zoom / 3).astype(int).clip(0, view.size[::-1])
    far = (points.max(axis=(0, 1)) + zoom / 3).astype(int).clip(near, view.size[::-1])
    x, y = np.meshgrid(*map(np.arange, near, far, strict=True))
    depth = np.full(x.shape, -np.inf)
    for (start, end), width in zip(points @ [1, 1j], widths, strict=True):
        along = ((x + 1j * y - start) / (end - start)).real.clip(0, 1)
        depth = np.maximum(
            depth, zoom * width / 2 - abs(x + 1j * y - start - along * (end - start))
        )
    return np.s_[near[1] : far[1], near[0] : far[0]], (depth + 0.5).clip(0, 1).astype(np.float32)
