"""The two cameras. Both are given the light at each pixel, in grey values."""

import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel
from recordings.events.columns import Events
from recordings.simulation.textures import clouds

THRESHOLD, THRESHOLD_SPREAD = 0.25, 0.04  # of log intensity
DARK_CURRENT = 0.5  # keeps the logarithm finite
NOISE_RATE = 0.09  # events for each pixel and second in good light
OVERHANG = 3  # pixels by which the event camera sees past the frame
READ_NOISE, SHOT_NOISE = 1.3, 0.02


def photograph(random: np.random.Generator, light: Array) -> Array:
    noise = random.standard_normal(light.shape, np.float32)
    noise *= np.sqrt(READ_NOISE**2 + SHOT_NOISE * light)
    noise += light
    image: Array = noise.round().clip(0, 255).astype(np.uint8)
    return image


class EventCamera:
    """A sensor whose pixels fire each time that log intensity has moved by their threshold."""

    def __init__(
        self, random: np.random.Generator, light: Array, time: float, noise: float = 1
    ) -> None:
        self._random, self._time, self._noise = random, time, noise
        self._size = height, width = light.shape
        self._light = light.astype(np.float32)
        thresholds = random.normal(THRESHOLD, THRESHOLD_SPREAD, (height, width, 2))
        self._thresholds = thresholds.clip(THRESHOLD / 3).astype(np.float32)
        lag = random.uniform(-0.5, 0.5, self._size) * THRESHOLD  # pixels last fired long ago
        self._references = (np.log(self._light + DARK_CURRENT) + lag).astype(np.float32)
        # MouseSIS events are warped onto the frame, which leaves them between its pixels.
        warp = [clouds(random, self._size, width / 4).ravel() for _ in "xy"]
        self._shifts = np.round(7 * np.tanh(warp)) / 16

    def watch(self, light: Array, time: float) -> Events:
        """The events since the last call, as if log intensity had changed evenly meanwhile."""
        height, width = self._size
        state = self._light.ravel(), self._references.ravel(), self._thresholds.reshape(-1, 2)
        pixels, moments, polarities = _fire(np.ascontiguousarray(light, np.float32).ravel(), *state)
        rows, columns = np.divmod(pixels, width)
        x, y = columns + self._shifts[0, pixels], rows + self._shifts[1, pixels]

        random, span = self._random, time - self._time
        count = random.poisson(self._noise * NOISE_RATE * height * width * span / 1e6)
        x = np.append(x, random.integers(-16 * OVERHANG, 16 * (width + OVERHANG), count) / 16)
        y = np.append(y, random.integers(-16 * OVERHANG, 16 * (height + OVERHANG), count) / 16)
        polarities = np.append(polarities, random.random(count) < 0.5)
        first, last = np.ceil(self._time), np.ceil(time) - 1
        delays = (np.append(moments, random.random(count)) * max(last - first, 0)).astype(np.int64)
        self._time = time
        # NumPy sorts 16-bit keys in linear time.
        order = delays.astype(np.uint16 if span < 2**16 else np.int64).argsort(kind="stable")
        return Events(x[order], y[order], first + delays[order], polarities[order])


@kernel
def _fire(
    light: Array, last_light: Array, references: Array, thresholds: Array
) -> tuple[Array, Array, Array]:
    """Each event's pixel, its moment from 0 to 1, and its polarity."""
    changed = np.flatnonzero(light != last_light)
    levels = np.log(light[changed] + np.float32(DARK_CURRENT))
    counts = np.empty(len(changed), np.int64)
    for index, pixel in enumerate(changed):
        rise = levels[index] - references[pixel]
        counts[index] = int(abs(rise) / thresholds[pixel, int(rise > 0)])
    total = counts.sum()
    pixels, moments = np.empty(total, np.int64), np.empty(total)
    polarities = np.empty(total, np.bool_)
    event = 0
    for index, pixel in enumerate(changed):
        brighter = levels[index] > references[pixel]
        for _ in range(counts[index]):
            references[pixel] += thresholds[pixel, 1] if brighter else -thresholds[pixel, 0]
            before = np.log(last_light[pixel] + DARK_CURRENT)
            moment = (references[pixel] - before) / (levels[index] - before)
            pixels[event], polarities[event] = pixel, brighter
            moments[event] = min(moment, 1) if moment > 0 else 0
            event += 1
        last_light[pixel] = light[pixel]
    return pixels, moments, polarities
