"""How the animals move. Places are complex numbers, x + iy."""

from dataclasses import dataclass

import numpy as np

from evaluator.support.arrays import Array
from recordings.simulation.cage import Cage

# Pixels a frame at 1280x720. Log-normal, as the boxes of MouseSIS's validation sequences move.
MEDIAN_SPEED, SPEED_SPREAD, TOP_SPEED = 3.2, 1.3, 42
TAIL_JOINTS, TAIL_LENGTH = 14, 140
RUMP = 60  # how far behind its centre an animal's tail begins
ELBOW_ROOM = 72  # animals whose centres are closer push each other apart
SETTLING_FRAMES = 40


@dataclass(frozen=True)
class Poses:
    """Where the animals are and how they stand, as arrays by frame and animal."""

    centres: Array
    headings: Array  # radians
    bends: Array  # the curvature of the spine, in 1 / pixel
    stretches: Array
    tails: Array  # by joint too


def wander(random: np.random.Generator, sizes: Array, cage: Cage, frames: int) -> Poses:
    """Animals of these relative sizes rest, walk and dash: anywhere, to each other, or to cover."""
    count, steps = len(sizes), frames + SETTLING_FRAMES
    margin = (45 + 45j) * sizes.mean()
    near, far = cage.corners[0] + margin, cage.corners[1] - margin
    rows, columns = cage.roofs.nonzero()
    haunts = [complex(columns.mean(), rows.mean())] if len(rows) else []

    def anywhere() -> Array:
        return random.uniform(near.real, far.real, count) + 1j * random.uniform(
            near.imag, far.imag, count
        )

    def drift(memory: float) -> Array:
        """Noise of unit spread that changes over `memory` frames."""
        values = random.standard_normal((steps, count))
        kept = np.exp(-1 / memory)
        for step in range(1, steps):
            values[step] = kept * values[step - 1] + np.sqrt(1 - kept**2) * values[step]
        return values

    paces = np.minimum(MEDIAN_SPEED * np.exp(SPEED_SPREAD * drift(25)), TOP_SPEED)
    glances, sways, crouches = drift(12), drift(20), drift(50)
    centre, goal, heading = anywhere(), anywhere(), random.uniform(0, 2 * np.pi, count)
    speed, bend, stretch, sway, curl = paces[0], 0 * sizes, 1 + 0 * sizes, 0 * sizes, 0 * sizes
    joints = np.arange(TAIL_JOINTS)
    link = sizes * TAIL_LENGTH / (TAIL_JOINTS - 1)
    tail = (
        centre[:, None] - np.exp(1j * heading)[:, None] * (RUMP * sizes + link * joints[:, None]).T
    )
    history = []
    for step in range(steps):
        wants_more = (np.abs(goal - centre) < 70 * sizes) | (random.random(count) < 0.006)
        company = random.choice([*centre] * 3 + haunts * count, count)
        goal = np.where(
            wants_more, np.where(random.random(count) < 0.35, company, anywhere()), goal
        )
        speed = speed + 0.5 * (paces[step] - speed)
        off_course = np.angle((goal - centre) * np.exp(-1j * heading)) + 0.6 * glances[step]
        turn = np.tanh(off_course) * np.minimum(0.004 + 0.014 * speed, 0.3)
        heading = heading + turn
        forward = np.exp(1j * heading)
        centre = centre + sizes * speed * forward + _pushes(centre, sizes)
        centre = centre.real.clip(near.real, far.real) + 1j * centre.imag.clip(near.imag, far.imag)
        bend = bend + 0.2 * ((0.6 * turn / (speed + 1) + 0.002 * glances[step]) / sizes - bend)
        stretch = stretch + 0.15 * (
            0.88 + 0.25 * np.tanh(speed / 9) + crouches[step] / 14 - stretch
        )
        rump = RUMP * sizes * stretch
        sway, curl = sway + 0.2 * (sways[step] - sway), curl + 0.01 + 0.012 * speed
        wave = 0.12 * sway[:, None] + 0.14 * np.sin(curl[:, None] - 0.5 * joints)
        tail = _drag(tail, centre + forward * (0.5j * bend * rump**2 - rump), -forward, link, wave)
        history.append((centre, heading, bend, stretch, tail))
    return Poses(*(np.array(column[SETTLING_FRAMES:]) for column in zip(*history, strict=True)))


def _pushes(centres: Array, sizes: Array) -> Array:
    """How far others push each animal: softly, so that a running one climbs over another."""
    offsets = centres[:, None] - centres
    distances = np.abs(offsets) + 1e-9
    overlaps = np.maximum(ELBOW_ROOM * sizes - distances, 0)
    pushes: Array = 0.16 * (overlaps * offsets / distances).sum(axis=1)
    return pushes


def _drag(tail: Array, root: Array, direction: Array, link: Array, wave: Array) -> Array:
    """The moved tails. Each joint trails the one before it, and is a little stiff."""
    moved = np.empty_like(tail)
    moved[:, 0] = root
    for joint in range(1, TAIL_JOINTS):
        stiffness = link / np.sqrt(joint)
        pull = (
            tail[:, joint]
            - moved[:, joint - 1]
            + stiffness * direction * np.exp(2j * wave[:, joint])
        )
        direction = pull / (np.abs(pull) + 1e-9)
        moved[:, joint] = moved[:, joint - 1] + link * direction
    return moved
