"""The challenge's JSON: a list of tracks, and YouTube-VIS style ground truth."""

from functools import partial
from itertools import count
from typing import Any

import msgspec

from evaluator import limits
from evaluator.errors import InvalidInput, listed
from evaluator.files import File
from evaluator.formats import json_syntax
from evaluator.formats.json_masks import SequenceId, Track, read_rows
from evaluator.formats.rows import Contents, Rows, coverage_warnings
from evaluator.manifest import Manifest, Sequence, id_key

SUBMISSION_FORM = (
    "A submission is a JSON list of tracks, each with `video_id`, `category_id` and "
    "`segmentations`."
)
TRUTH_FORM = (
    "Ground truth is a JSON object with `videos`, `annotations` and `categories`. "
    "It comes first, and the submission second."
)


class Video(msgspec.Struct):
    id: int | float | str
    width: int
    height: int
    length: int


class Category(msgspec.Struct):
    id: int | float | str
    name: str = ""


class Annotated(msgspec.Struct):
    annotations: list[Track]


class Dataset(Annotated):
    videos: list[Video]
    categories: list[Category]


def read_truth(files: list[File]) -> Contents[Rows]:
    file = _the_json_file(files)
    dataset: Dataset = _decode(file, Dataset, TRUTH_FORM)
    categories = {id_key(one.id): one.name or id_key(one.id) for one in dataset.categories}
    if not categories or len(set(categories.values())) < len(dataset.categories):
        raise InvalidInput(f"{file}: `categories` needs entries, with distinct ids and names.")
    sequences = tuple(
        Sequence(_spelling(video.id), video.length, (video.height, video.width))
        for video in dataset.videos
    )
    manifest = Manifest("json", "standard", sequences, categories)
    grouped, foreign = _group(dataset.annotations, manifest)
    if foreign:
        raise InvalidInput(
            f"{file}: annotations have video_id {listed(foreign)}, which `videos` does not list."
        )
    readers = {one.id: partial(read_rows, grouped[one.id], one, manifest) for one in sequences}
    return Contents(manifest, readers, file.size)


def read_submission(files: list[File], manifest: Manifest, spare_frames: int) -> Contents[Rows]:
    file = _the_json_file(files)
    document = _decode(file, list[Track] | Annotated, SUBMISSION_FORM)
    tracks = document if isinstance(document, list) else document.annotations
    grouped, foreign = _group(tracks, manifest)
    readers = {
        one.id: partial(read_rows, grouped[one.id], one, manifest, spare_frames)
        for one in manifest.sequences
    }
    found = {name for name, group in grouped.items() if group}
    return Contents(manifest, readers, file.size, coverage_warnings(manifest, found, foreign))


def _the_json_file(files: list[File]) -> File:
    candidates = files if len(files) == 1 else [file for file in files if file.suffix == ".json"]
    if not candidates:
        raise InvalidInput(f"Expected one .json file, but found {listed(files) or 'no file'}.")
    if len(candidates) > 1:
        raise InvalidInput(f"Found several JSON files: {listed(candidates)}. Keep only one.")
    return candidates[0]


def _spelling(identifier: int | float | str) -> str:
    return identifier if isinstance(identifier, str) else id_key(identifier)


def _decode(file: File, schema: Any, expected: str) -> Any:
    tracks_seen = count(1)

    def sequence_id(_: type, value: Any) -> SequenceId:
        # Counting here ends the decoding at the limit, before the memory is spent.
        if next(tracks_seen) > limits.TRACKS:
            raise InvalidInput(
                f"{file} has more than the limit of {limits.TRACKS:,} tracks. "
                "A track is one object through a whole sequence, not one mask."
            )
        if type(value) not in (int, float, str):
            raise TypeError("Expected a number or a string")
        return SequenceId(_spelling(value))

    return json_syntax.decode(file, schema, expected, sequence_id)


def _group(
    tracks: list[Track], manifest: Manifest
) -> tuple[dict[str, list[tuple[int, Track]]], list[str]]:
    """Numbered tracks by sequence, and the ids of sequences that the manifest lacks."""
    by_key = manifest.by_key()
    spellings = dict.fromkeys(track.video_id for track in tracks)
    sequences = {spelling: by_key.get(id_key(spelling)) for spelling in spellings}
    grouped: dict[str, list[tuple[int, Track]]] = {one.id: [] for one in manifest.sequences}
    for number, track in enumerate(tracks):
        if sequence := sequences[track.video_id]:
            grouped[sequence.id].append((number, track))
    return grouped, [spelling for spelling, sequence in sequences.items() if not sequence]
