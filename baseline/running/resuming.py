"""A pipeline over a dataset, resuming where an earlier run stopped."""

import hashlib
import inspect
import sys
from pathlib import Path

import msgspec

import evaluator
from baseline.frames import Packed, Track
from baseline.running.pipeline import Pipeline
from baseline.stages import Refiner
from evaluator import SubmissionWriter
from recordings import Dataset, E2vidFrames, Recording
from recordings.files.atomic import whole_or_nothing


def predict(pipeline: Pipeline, dataset: Dataset, memo: Path) -> SubmissionWriter:
    """Tracks every sequence. Finished ones are kept in the folder `memo`, to resume from."""
    writer = SubmissionWriter({recording.id: len(recording) for recording in dataset})
    method = _describe(pipeline)
    for recording in dataset:
        files = [recording.path, *sorted(E2vidFrames.folder(recording).glob("*.png"))]
        name = hashlib.sha256(repr((method, stamps(files))).encode()).hexdigest()
        with recording:
            tracks = pipeline.refine(_tracks(pipeline, recording, memo / name), recording.size)
            for number, track in enumerate(tracks, 1):
                for frame, mask in track.items():
                    if mask:
                        writer.add(recording.id, frame, number, mask.to_coco(recording.size))
    return writer


def _tracks(pipeline: Pipeline, recording: Recording, path: Path) -> list[Track]:
    if path.is_file():
        print(f"Sequence {recording.id}: tracked already.", file=sys.stderr)
        kept = msgspec.msgpack.decode(path.read_bytes(), type=list[dict[int, Packed]])
        return list(map(Track, kept))
    tracks = pipeline.track(recording)
    with whole_or_nothing(path) as partial:
        partial.write_bytes(msgspec.msgpack.encode([track.packed for track in tracks]))
    return tracks


def _describe(pipeline: Pipeline) -> str:
    """A text that changes with any option before `refine`, weights file or stage's source."""
    stages = [stage for stage in pipeline.stages.values() if not isinstance(stage, Refiner)]
    files = [*pipeline.weights.values(), *sorted(Path(__file__).parents[1].rglob("*.py"))]
    files += [Path(inspect.getfile(type(stage))) for stage in stages]
    return repr((evaluator.__version__, stages, stamps(files)))


def stamps(files: list[Path]) -> list[tuple[Path, int, int]]:
    return [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
