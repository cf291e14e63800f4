"""The view `darkness`: how far each pixel lies below the empty scene, in log intensity.

It assumes a still camera. Footage of bright animals is inverted first. It is computed at a lower
resolution if the animals are large.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import cv2
import numpy as np

from baseline.frames import Frame, Survey
from baseline.stages import Count, FrameStage, Positive, Share
from baseline.support import survey
from baseline.support.survey import blurred, darkness_of
from evaluator.support.arrays import Array
from evaluator.support.parallel import on_threads
from recordings import Events, Recording, event_frame
from recordings.storage.clips import Video

logger = logging.getLogger(__name__)

WIDTH = 640  # for a first look, and for events alone
WIDEST = 2048
ANIMAL_SIDE = 36  # pixels that an animal keeps, as the root of its area
NOISE = 3  # a grey value below which a frame shows nothing else
PLAIN = 0.003  # a variance of log intensity that is too little to call a texture
MOVING = "The camera seems to move, or the light to change. This method needs a still scene."


def _shrunk(image: Array, step: int) -> Array:
    size = max(image.shape[1] // step, 1), max(image.shape[0] // step, 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _usual_step(size: tuple[int, int]) -> int:
    return max(round(max(size) / WIDTH), 1)


@dataclass
class Background(FrameStage):
    """Compares each frame with the empty scene, and surveys the animals."""

    makes = "darkness"

    polarity: Literal["auto", "dark", "bright"] = "auto"  # of the animals
    samples: Count = 24
    quantile: Share = 0.85
    blur: Positive = 0.7
    texture: float = 1.5  # the weight of hidden texture: a shadow leaves the floor's, fur does not
    grain: Positive = 1.1

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        if not len(recording):
            return
        empty, found = self._survey(recording)
        scale = float(np.clip(np.sqrt(found.area * empty.size) / ANIMAL_SIDE, 0.6, 1))
        grain, dimness = self.grain * scale, blurred(empty, 4 * scale)
        pattern = (log_empty := cv2.log(empty + survey.BLACK_LEVEL)) - blurred(log_empty, grain)
        strength = blurred(pattern**2, grain)
        weight = self.texture * found.contrast / survey.MOUSE.contrast
        has_texture = weight and np.quantile(strength[::4, ::4], 0.7) > PLAIN / 4
        pattern, half_textured = pattern / (strength + PLAIN), strength / (strength + PLAIN) / 2
        lit = _lit(dimness)
        for frame in frames:
            image = cv2.resize(
                frame.view("frames"), empty.shape[::-1], interpolation=cv2.INTER_AREA
            )
            darkness = _darkness(255 - image if found.are_bright else image, empty)
            if has_texture:
                lost = blurred((darkness - blurred(darkness, grain)) * pattern, grain)
                darkness += weight * (np.clip(lost, 0, 1) - half_textured)
            frame.views["empty"], frame.survey = dimness, found
            frame.views["darkness"] = lit * blurred(darkness, self.blur * scale)
            yield frame

    def _survey(self, recording: Recording) -> tuple[Array, Survey]:
        """The empty scene, at the resolution to work on, and the animals."""
        finest = -(-max(recording.size) // WIDEST)
        chosen = np.unique(np.linspace(0, len(recording) - 1, self.samples).astype(int))
        threads = 1 if isinstance(recording, Video) else 2  # each would decode the whole video
        samples = np.stack(
            on_threads(lambda n: _shrunk(recording.gray(n), finest), [*chosen], threads)
        )
        are_bright = self.polarity == "bright" or (
            self.polarity == "auto" and survey.are_bright(samples)
        )
        samples = 255 - samples if are_bright else samples

        def look(step: int) -> tuple[Array, Survey]:
            shrunk = np.stack([_shrunk(one, step) for one in samples]).astype(np.float32)
            empty = survey.empty_scene(shrunk, self.quantile)
            lit, noise = _lit(blurred(empty, 4)), 0.7 + 8 / (2 + float(np.median(empty)))
            darknesses = on_threads(
                lambda one: lit * blurred(_darkness(one, empty), noise), [*shrunk]
            )
            return empty, survey.census(darknesses)

        step = _usual_step(samples.shape[1:])
        empty, found = look(step)
        side = 0 if found.problem else np.sqrt(found.area * samples[0].size)
        if (best := max(round(side / ANIMAL_SIDE), 1)) < step:
            empty, found = look(step := best)
        elif best > step:
            empty, step = (
                cv2.resize(
                    empty, _shrunk(samples[0], best).shape[::-1], interpolation=cv2.INTER_AREA
                ),
                best,
            )
        if survey.camera_moves(samples):
            found = replace(found, problem=MOVING)
        elif not found.problem:
            logger.info(
                "  The animals are %s than the floor.", "brighter" if are_bright else "darker"
            )
        return empty, replace(found, are_bright=are_bright)


def _darkness(image: Array, empty: Array) -> Array:
    """Less any change of the whole frame's brightness."""
    darkness = darkness_of(image, empty)
    step = max(len(darkness) // 30, 1)
    if empty[::step, ::step].mean() > 4 * NOISE:
        darkness -= np.median(darkness[::step, ::step])
    return darkness


def _lit(empty: Array) -> Array:
    """Near 0 where the floor is too dark to show an animal."""
    least = max(NOISE, 0.06 * float(np.quantile(empty[::4, ::4], 0.9)))
    lit: Array = empty**4 / (empty**4 + least**4)
    return lit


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
    dim: Positive = 5  # the grey value of the floor at which frames and events count the same

    def run(self, frames: Iterator[Frame], recording: Recording) -> Iterator[Frame]:
        if not len(recording.events) or (first := next(frames, None)) is None:
            yield from frames
            return
        step, empty = _usual_step(recording.size), first.views.get("empty")
        shape = (
            (recording.size[0] // step, recording.size[1] // step) if empty is None else empty.shape
        )
        sign = 1 if first.survey and first.survey.are_bright else -1
        trust = 0 if empty is None else empty**4 / (empty**4 + self.dim**4)
        if np.median(trust) > 0.9:
            yield from chain([first], frames)
            return
        level, levels = np.zeros(shape, np.float32), []
        early = [
            _counts(recording.events_before(index), recording.size, shape)
            for index in range(min(self.run_up, len(recording)))
        ]
        gain = sign * self.contrast * np.prod(shape) / np.prod(recording.size)
        for index in reversed(range(len(early))):
            level = self._step(level, early[index], -gain)
            levels += [level] * (index % 4 == 0)
        found = first.survey if np.mean(trust) > 0.5 else survey.census(levels[len(levels) // 2 :])
        for frame in chain([first], frames):
            counts = early.pop(0) if early else _counts(frame.events, frame.size, shape)
            level = self._step(level, counts, gain)
            frame.views["darkness"] = level + trust * (frame.views.get("darkness", level) - level)
            frame.survey = found
            yield frame

    def _step(self, level: Array, counts: Array, gain: float) -> Array:
        change = blurred(counts * np.float32(gain), self.blur * max(level.shape[1] / WIDTH, 0.6))
        kept = np.where(level < self.faint, np.float32(1 - self.fading), np.float32(0.999))
        return np.asarray(cv2.threshold(level * kept + change, 1e-3, 0, cv2.THRESH_TOZERO)[1])


def _counts(events: Events, size: tuple[int, int], shape: tuple[int, ...]) -> Array:
    """The event frame, at a lower resolution."""
    x = (events.x + 0.5) * (shape[1] / size[1]) - 0.5
    y = (events.y + 0.5) * (shape[0] / size[0]) - 0.5
    return event_frame(Events(x, y, events.t, events.p), (shape[0], shape[1])).astype(np.int16)
