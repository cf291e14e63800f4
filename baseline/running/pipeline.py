"""Stages, one after another, over one recording."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from baseline.frames import Frame, Track, ahead
from baseline.running.preset import Preset
from baseline.stages import FrameStage, Refiner, Stage, Tracker
from evaluator.errors import InvalidInput, listed
from recordings import Recording
from recordings.progress import progress

FRAMES_AHEAD = 8


class MissingWeights(InvalidInput):
    def __init__(self, files: dict[str, str]) -> None:
        super().__init__(f"These weights are missing: {listed(files.values())}.")
        self.stages = list(files)


class Pipeline:
    def __init__(
        self, preset: Preset, weights: Path | None = None, drafts: dict[str, Path] | None = None
    ) -> None:
        """`drafts` are files, by stage, that stand in for those of the folder `weights`."""
        self.preset, self.stages = preset, preset.build()
        files = {name: file for name, one in self.stages.items() if (file := one.weights_file())}
        self.weights = {name: weights / file for name, file in files.items() if weights}
        self.weights |= drafts or {}
        found = {name for name, path in self.weights.items() if path.is_file()}
        if missing := {name: file for name, file in files.items() if name not in found}:
            raise MissingWeights(missing)
        self._loaded: set[str] = set()

    def frames(self, recording: Recording, names: list[str] | None = None) -> Iterator[Frame]:
        """Each frame, as these stages leave it. By default they are all before `refine`."""
        frames: Iterator[Frame] = (Frame(recording, index) for index in range(len(recording)))
        names = list(self.stages) if names is None else names
        early = [name for name in self.preset.section("enhance") if name in names]
        for name in early:
            frames = ahead(self.chain([name], frames, recording), FRAMES_AHEAD)
        return self.chain([name for name in names if name not in early], frames, recording)

    def track(self, recording: Recording) -> list[Track]:
        frames = progress(f"Sequence {recording.id}", self.frames(recording), total=len(recording))
        return self.gather(frames)

    def gather(self, frames: Iterable[Frame]) -> list[Track]:
        """The tracks of finished frames. With no tracker, each detection is a track of its own."""
        tracks: dict[int, Track] = {}
        trackers, serial = (
            [one for one in self.stages.values() if isinstance(one, Tracker)],
            count(),
        )
        keeps_ids = any(one.keeps_ids for one in trackers[-1:])
        for frame in frames:
            for one in frame.detections:
                number = one.track if trackers or one.track is not None else -1 - next(serial)
                if number is not None and (mask := one.shape(frame.size)):
                    track = tracks.setdefault(number, Track(number=number if keeps_ids else None))
                    track.add(frame.index, mask, one.body)
        return list(tracks.values())

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        for name in self.preset.section("refine"):
            stage = self._ready(name)
            assert isinstance(stage, Refiner)
            tracks = stage.refine(tracks, size)
        return tracks

    def chain(
        self, names: Iterable[str], frames: Iterator[Frame], recording: Recording
    ) -> Iterator[Frame]:
        for stage in map(self._ready, names):
            if isinstance(stage, FrameStage):
                frames = stage.run(frames, recording)
        return frames

    def unload(self, names: list[str]) -> None:
        """Frees the networks of these stages."""
        for name in self._loaded.intersection(names):
            self.stages[name] = replace(self.stages[name])
            self._loaded.remove(name)

    def _ready(self, name: str) -> Stage:
        if name not in self._loaded:
            self.stages[name].load(self.weights.get(name))
            self._loaded.add(name)
        return self.stages[name]
