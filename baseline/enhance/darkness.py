"""The view `darkness`: how far each pixel lies below the empty scene, in log intensity.

It is computed at a lower resolution, and assumes a still camera and animals darker than the floor.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from baseline.frames import Frame
from baseline.stages import Count, FrameStage, Positive, Share
from evaluator.support.arrays import Array
from recordings import Events, Recording, event_frame

WIDTH = 640
BLACK_LEVEL = 0.5
NOISE = 3  # a grey value below which a frame shows nothing else
PLAIN = 0.003  # a variance of log intensity that is too little to call a texture


def _shrunk(image: Array) -> Array:
    height, width = image.shape
    step = max(round(width / WIDTH), 1)
    size = width // step, height // step
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur. `sigma` is in pixels of an image that is `WIDTH` wide."""
    return cv2.GaussianBlur(image, (0, 0), sigma * max(image.shape[1] / WIDTH, 0.6))


@dataclass
class Background(FrameStage):
    """Compares each frame with the empty scene: a mean of the sequence, where it is bright."""

    makes = "darkness"

    samples: Count = 24
    quantile: Share = 0.85
    blur: Positive = 0.7
    texture: float = 1.2  # the weight of hidden texture: a shadow leaves the floor's, fur does not
    grain: Positive = 1.1

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        if not len(recording):
            return
        empty = self._empty_scene(recording)
        log_empty, dimness = cv2.log(empty + BLACK_LEVEL), _blurred(empty, 4)
        pattern = log_empty - _blurred(log_empty, self.grain)
        strength = _blurred(pattern**2, self.grain)
        full_loss = strength + PLAIN
        half_textured = strength / full_loss / 2
        lit = dimness**4 / (dimness**4 + NOISE**4)
        for frame in frames:
            darkness = log_empty - cv2.log(_shrunk(frame.view("frames")) + BLACK_LEVEL)
            lost = _blurred((darkness - _blurred(darkness, self.grain)) * pattern, self.grain)
            hidden = np.clip(lost / full_loss, 0, 1) - half_textured
            frame.views["empty"] = dimness
            frame.views["darkness"] = lit * _blurred(darkness + self.texture * hidden, self.blur)
            yield frame

    def _empty_scene(self, recording: Recording) -> Array:
        chosen = np.unique(np.linspace(0, len(recording) - 1, self.samples).astype(int))
        samples = np.stack([_shrunk(recording.gray(index)) for index in chosen])
        levels = np.stack([_blurred(sample, 3) for sample in samples])
        bright = np.sort(levels, axis=0)[round(self.quantile * (len(chosen) - 1))]
        uncovered = levels >= 0.88 * bright - BLACK_LEVEL
        empty: Array = np.mean(samples, axis=0, where=uncovered)
        return empty


@dataclass
class EventActivity(FrameStage):
    """Adds up the events: an arriving animal darkens a pixel, and a leaving one undoes that.

    After `Background` it joins that stage's estimate, the more the dimmer the frames are.
    """

    makes = "darkness"

    contrast: float = 0.25  # the change of log intensity that one event stands for
    blur: Positive = 1.5
    fading: Share = 0.1  # of faint darkness, each frame: it is drift, not an animal
    faint: float = 0.45
    run_up: int = 90  # frames that are first read backwards, to find who is there at the start
    dim: Positive = 8  # the grey value of the floor at which frames and events count the same

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        if not len(recording.events):
            yield from frames
            return
        level = self._change(Events(), recording.size)
        for index in reversed(range(min(self.run_up, len(recording)))):
            level = self._step(level, -self._change(recording.events_before(index), recording.size))
        for frame in frames:
            level = self._step(level, self._change(frame.events, frame.size))
            if "empty" in frame.views:
                trust = 1 - self.dim**2 / (self.dim**2 + frame.views["empty"] ** 2)
                frame.views["darkness"] = level + trust * (frame.views["darkness"] - level)
            else:
                frame.views["darkness"] = level
            yield frame

    def _change(self, events: Events, size: tuple[int, int]) -> Array:
        return _blurred(
            _shrunk(event_frame(events, size).astype(np.float32)) * -self.contrast, self.blur
        )

    def _step(self, level: Array, change: Array) -> Array:
        kept = np.where(level < self.faint, np.float32(1 - self.fading), np.float32(0.999))
        return np.asarray(cv2.threshold(level * kept + change, 1e-3, 0, cv2.THRESH_TOZERO)[1])
