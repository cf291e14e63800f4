"""A pipeline over a dataset, resuming where an earlier run stopped."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

import evaluator
from baseline.frames import Packed, Track, Untrackable
from baseline.running.outputs import add_tracks
from baseline.running.pipeline import Pipeline
from baseline.stages import Refiner
from evaluator import SubmissionWriter
from recordings import Dataset, E2vidFrames, Recording
from recordings.files.atomic import whole_or_nothing
from recordings.progress import warn

logger = logging.getLogger(__name__)

Tracked = Iterator[tuple[Recording, dict[int, Track] | None]]  # by id; None where it failed


def tracked(pipeline: Pipeline, dataset: Dataset, memo: Path) -> Tracked:
    """Tracks every sequence. Finished ones are kept in the folder `memo`, to resume from."""
    method = _describe(pipeline)
    for recording in dataset:
        files = [*recording.sources, *sorted(E2vidFrames.folder(recording).glob("*.png"))]
        name = hashlib.sha256(repr((method, stamps(files))).encode()).hexdigest()
        with recording:
            logger.info("Sequence %s:", recording.id)
            try:
                tracks = pipeline.refine(_tracks(pipeline, recording, memo / name), recording.size)
            except Untrackable as error:
                warn(f"sequence {recording.id} is not tracked. {error}")
                yield recording, None
            else:
                yield recording, numbered(tracks)


def numbered(tracks: list[Track]) -> dict[int, Track]:
    return {track.number or number: track for number, track in enumerate(tracks, 1)}


def predict(pipeline: Pipeline, dataset: Dataset, memo: Path) -> SubmissionWriter:
    writer = SubmissionWriter({recording.id: len(recording) for recording in dataset})
    for recording, tracks in tracked(pipeline, dataset, memo):
        add_tracks(writer, recording, tracks or {})
    return writer


def _tracks(pipeline: Pipeline, recording: Recording, path: Path) -> list[Track]:
    if path.is_file():
        print(f"Sequence {recording.id}: tracked already.", file=sys.stderr)
        kind = list[tuple[dict[int, Packed], int | None]]
        return [Track(*one) for one in msgspec.msgpack.decode(path.read_bytes(), type=kind)]
    tracks = pipeline.track(recording)
    with whole_or_nothing(path) as partial:
        partial.write_bytes(msgspec.msgpack.encode([(one.packed, one.number) for one in tracks]))
    return tracks


def _describe(pipeline: Pipeline) -> str:
    """A text that changes with any option before `refine`, weights file or stage's source."""
    stages = [stage for stage in pipeline.stages.values() if not isinstance(stage, Refiner)]
    files = [*pipeline.weights.values(), *sorted(Path(__file__).parents[1].rglob("*.py"))]
    files += [Path(inspect.getfile(type(stage))) for stage in stages]
    return repr((evaluator.__version__, stages, stamps(files)))


def stamps(files: list[Path]) -> list[tuple[Path, int, int]]:
    return [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
