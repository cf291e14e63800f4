"""Animals in a cage at any moment, and the recording of them."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.progress import progress
from recordings.simulation.bodies import random_body
from recordings.simulation.cage import Cage, random_cage
from recordings.simulation.motion import TAIL_JOINTS, Poses, wander
from recordings.simulation.painting import paint_body, paint_line
from recordings.simulation.sensors import EventCamera, photograph
from recordings.storage.masks import Mask
from recordings.storage.writer import RecordingWriter

FULL_SIZE = 720, 1280
FRAME_PERIOD = 1e6 / 30
STEPS_PER_FRAME = 8
DESCRIPTION = "Simulated frames, events and masks"


@dataclass(frozen=True)
class Scene:
    """Animals in a cage. `poses` begin one frame before the first, so that it has events too."""

    cage: Cage
    sprites: list[Array]
    poses: Poses
    tail_shades: list[float]  # none, if the sprites show their own tails
    shadow_offset: complex
    scale: float = 1
    brightness: float = 1

    @property
    def frames(self) -> int:
        return len(self.poses.centres) - 1

    def paint(self, frame: float) -> tuple[Array, Array]:
        """The light at each pixel, and the number of the animal there, counted from 1."""
        canvas, labels = self.cage.empty.copy(), np.zeros(self.cage.empty.shape, np.uint8)
        layers = canvas, labels, self.cage.light, self.cage.roofs
        centres, headings, bends, stretches, tails = (spline(frame + 1) for spline in self._splines)
        radii = np.linspace(4.2, 1.8, TAIL_JOINTS) * self.scale
        for animal, shade in enumerate(self.tail_shades):
            paint_line(*layers, 0, tails[animal] + self.shadow_offset / 3, 1.3 * radii, 0.45)
            paint_line(*layers, animal + 1, tails[animal], radii, shade)
        for animal, sprite in enumerate(self.sprites):
            pose = centres[animal], headings[animal], bends[animal], stretches[animal]
            paint_body(*layers, animal + 1, sprite, *pose, self.shadow_offset)
        return canvas, labels

    @cached_property
    def _splines(self) -> list[CubicSpline]:
        return [CubicSpline(range(len(column)), column) for column in astuple(self.poses)]


def random_scene(
    random: np.random.Generator,
    frames: int,
    animals: int,
    size: tuple[int, int] = FULL_SIZE,
    brightness: float = 1,
) -> Scene:
    scale = float(np.sqrt(np.prod(size) / np.prod(FULL_SIZE)))
    cage = random_cage(random, size, scale)
    cage = replace(cage, light=cage.light * brightness, empty=cage.empty * brightness)
    sizes = scale * random.uniform(0.9, 1.1, animals)
    return Scene(
        cage,
        sprites=[random_body(random, one) for one in sizes],
        poses=wander(random, sizes, cage, frames + 1),
        tail_shades=random.uniform(0.2, 0.4, animals).tolist(),
        shadow_offset=complex(15 * scale * np.exp(2j * np.pi * random.random())),
        scale=scale,
        brightness=brightness,
    )


def record(random: np.random.Generator, scene: Scene, path: Path) -> Iterator[dict[int, Mask]]:
    """Writes the recording while it yields each frame's masks."""
    light, _ = scene.paint(-1)
    camera = EventCamera(random, light, 0, noise=1 / scene.brightness)
    with RecordingWriter.open(path, light.shape, DESCRIPTION) as writer:
        for frame in progress(f"Simulating {path.name}", range(scene.frames)):
            events = []
            for moment in np.linspace(frame - 1, frame, STEPS_PER_FRAME + 1)[1:]:
                light, labels = scene.paint(moment)
                events.append(camera.watch(light, (moment + 1) * FRAME_PERIOD))
            writer.add_events(Events.join(events))
            writer.add_frame(photograph(random, light), (frame + 1) * FRAME_PERIOD)
            yield Mask.from_labels(labels)
