"""The challenge's JSON: a list of tracks, and ground truth as YouTube-VIS or COCO-video."""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import PureWindowsPath
from typing import Any

import msgspec
from msgspec.structs import replace

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.contents import Contents, Reading, coverage_warnings
from evaluator.formats.files import File, counting_order, described
from evaluator.formats.format import LIKELIER, Format, Instructions
from evaluator.formats.json import coco_video, syntax, writing
from evaluator.formats.json.documents import (
    Annotated,
    Category,
    Dataset,
    SequenceId,
    Track,
    Video,
    entries,
)
from evaluator.formats.json.masks import Numbered, TrackReader
from evaluator.geometry.rle import one_pixel
from evaluator.geometry.rows import Rows
from evaluator.manifest import Manifest, Sequence, id_key, spelling
from evaluator.protocols import PROTOCOLS

SUBMISSION_FORM = (
    "A submission is a JSON list of tracks, each with `video_id`, `category_id` and "
    "`segmentations`."
)
START = re.compile(rb"\W{,3}\s*[\[{]")  # after any byte-order mark
SIZE = re.compile(rb'"size"\s*:\s*\[\s*(\d{1,9})[.0]*\s*,\s*(\d{1,9})')
TRUTH_FORM = (
    "Ground truth is a JSON object with `videos`, `annotations` and `categories`. "
    "It comes first, and the submission second."
)


def read_truth(files: list[File]) -> Contents[Rows]:
    file = _the_json_file(files)
    dataset: Dataset = _decode(file, Dataset, TRUTH_FORM)
    a_track = {id_key(track.video_id): track for track in dataset.annotations}
    sequences = tuple(_sequence(one, a_track.get(id_key(one.id))) for one in dataset.videos)
    manifest = Manifest("json", "standard", sequences, _names(dataset.categories, file))
    grouped, foreign = _group(dataset.annotations, manifest)
    if foreign:
        raise InvalidInput(
            f"{file}: annotations have video_id {listed(foreign)}, which `videos` does not list."
        )
    return Contents(manifest, _readers(grouped, manifest, Reading(), True), file.size)


def read_submission(files: list[File], manifest: Manifest, reading: Reading) -> Contents[Rows]:
    file = _the_json_file(files)
    document = _decode(file, list[Track] | Annotated, SUBMISSION_FORM)
    is_list = isinstance(document, list)
    grouped, foreign = _group(document if is_list else document.annotations, manifest)
    filled = {name for name, tracks in grouped.items() if tracks}
    warnings = coverage_warnings(manifest, filled, foreign, reading.drops_nothing)
    if (least := reading.min_score) is not None:
        grouped = {
            name: [one for one in tracks if _score(*one) >= least]
            for name, tracks in grouped.items()
        }
        if not any(grouped.values()):
            warnings.append(f"No track has a score of {least:g} or more.")
    readers = _readers(grouped, manifest, reading, not is_list and bool(document.videos))
    return Contents(manifest, readers, file.size, warnings)


def own_manifest(files: list[File]) -> tuple[Manifest | None, bool]:
    """What a file tells of itself, with the names of frames, and whether it holds labels."""
    file = _the_json_file(files)
    document = _decode(file, list[Track] | Annotated, SUBMISSION_FORM)
    if not isinstance(document, list) and document.videos:
        manifest, videos = read_truth(files).manifest, _decode(file, Dataset, TRUTH_FORM).videos
        return replace(
            manifest, sequences=tuple(map(_named, manifest.sequences, videos, strict=True))
        ), True
    tracks = document if isinstance(document, list) else document.annotations
    grouped: dict[str, list[Numbered]] = {}
    for number, track in enumerate(tracks):
        grouped.setdefault(id_key(track.video_id), []).append((number, track))
    sequences = tuple(Sequence(str(own[0][1].video_id), *_shape(own)) for own in grouped.values())
    keys = {id_key(one.category_id) for one in tracks if one.category_id is not None} or {"1"}
    names = {key: key for key in sorted(keys, key=counting_order)}
    return Manifest("json", "standard", sequences, names) if sequences else None, False


def _named(sequence: Sequence, video: Video) -> Sequence:
    paths = (str(msgspec.json.decode(one)) for one in entries(video.file_names))
    names = tuple(PureWindowsPath(path).stem for path in paths)
    are_usable = len(set(map(id_key, names))) == sequence.length and all(names)
    return (
        replace(sequence, frames=names)
        if are_usable and list(names) == sorted(names, key=counting_order)
        else sequence
    )


def _shape(tracks: list[Numbered]) -> tuple[int, tuple[int, int]]:
    """The length and size of a sequence, as its tracks have them."""
    found = next(filter(None, (SIZE.search(track.segmentations) for _, track in tracks)), None)
    length = len(entries(tracks[0][1].segmentations)) if tracks else 0
    return length, (int(found[1]), int(found[2])) if found else (1, 1)


def _readers(
    grouped: dict[str, list[Numbered]], manifest: Manifest, reading: Reading, are_labels: bool
) -> dict[str, Callable[[], Rows]]:
    numbers = manifest.category_numbers()

    def read(sequence: Sequence) -> Rows:
        if sequence.length is None or sequence.size is None:  # as MOTS text can leave them
            length, size = _shape(grouped[sequence.id])
            sequence = replace(
                sequence, length=sequence.length or length, size=sequence.size or size
            )
        reader = TrackReader(grouped[sequence.id], sequence, manifest.categories, numbers, reading)
        return reader.rows(are_labels)

    return {one.id: partial(read, one) for one in manifest.sequences}


def _the_json_file(files: list[File]) -> File:
    candidates = files if len(files) == 1 else [file for file in files if file.suffix == ".json"]
    if not candidates:
        raise InvalidInput(f"Expected one .json file, but found {described(files)}.")
    if len(candidates) > 1:
        raise InvalidInput(f"Found several JSON files: {listed(candidates)}. Keep only one.")
    return candidates[0]


def _sequence(video: Video, track: Track | None) -> Sequence:
    """With no `length`, its file names tell, or else one of its tracks."""
    length = video.length
    if length is None:
        length = len(entries(video.file_names) or (entries(track.segmentations) if track else []))
        if not length:
            raise InvalidInput(
                f"Video {shown(video.id)} has no `length`, and no `file_names` to tell it."
            )
    if video.height is None or video.width is None:
        raise InvalidInput(f"Video {shown(video.id)} needs a `height` and a `width`.")
    return Sequence(spelling(video.id), length, (video.height, video.width))


def _names(categories: list[Category], file: File) -> dict[str, str]:
    """By id. A name that several have gets the id after it."""
    names = {id_key(one.id): one.name or id_key(one.id) for one in categories}
    uses = Counter(names.values())
    names = {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}
    if not names or len(set(names.values())) < len(categories):
        raise InvalidInput(f"{file}: `categories` needs entries, with distinct ids.")
    return names


def _score(number: int, track: Track) -> float:
    if math.isnan(score := track.confidence):
        raise InvalidInput(
            f"Sequence {shown(track.video_id)}, track {number}: it has no number as its `score`, "
            "so a least score cannot apply."
        )
    return score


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
        return SequenceId(spelling(value))

    data = file.utf8(expected)
    try:
        found = syntax.decode(file, data, schema, expected, sequence_id)
        tracks = found if isinstance(found, list) else found.annotations
        if (tracks and tracks[0].segmentations) or not coco_video.is_coco_video(data):
            return found
    except InvalidInput:
        if not coco_video.is_coco_video(data):
            raise
    document = syntax.decode(file, data, coco_video.Document, coco_video.FORM, sequence_id)
    return coco_video.as_dataset(document)


def _group(tracks: list[Track], manifest: Manifest) -> tuple[dict[str, list[Numbered]], list[str]]:
    """Numbered tracks by sequence, and the ids of sequences that the manifest lacks."""
    by_key = manifest.by_key()
    spellings = dict.fromkeys(track.video_id for track in tracks)
    sequences = {given: by_key.get(id_key(given)) for given in spellings}
    grouped: dict[str, list[Numbered]] = {one.id: [] for one in manifest.sequences}
    for number, track in enumerate(tracks):
        if sequence := sequences[track.video_id]:
            grouped[sequence.id].append((number, track))
    return grouped, [given for given, sequence in sequences.items() if not sequence]


def _claim(files: list[File]) -> int:
    """Other formats come with JSON files that hold no tracks, such as YouTube-VOS's meta.json."""
    if len(files) == 1:
        is_json = files[0].suffix == ".json" or START.match(files[0].read(), 0, 1000)
        return LIKELIER if is_json else 0
    named = [file for file in files if file.suffix == ".json"]
    return LIKELIER if any(b'"segmentation' in file.read() for file in named) else bool(named)


def _sample(manifest: Manifest) -> bytes:
    """One pixel in the first frame of each sequence."""
    category = next(iter(manifest.categories))
    return msgspec.json.encode(
        [
            {
                "video_id": one.id,
                "category_id": int(category) if category.isdecimal() else category,
                "instance_id": 1,
                "score": 1.0,
                "segmentations": [{"size": one.size, "counts": one_pixel(one.size)}]
                + [None] * (one.length - 1),
            }
            for one in manifest.sequences
            if one.length and one.size
        ]
    )


def _instructions(manifest: Manifest) -> Instructions:
    first, category = manifest.sequences[0], next(iter(manifest.categories))
    score, advice = "", ""
    if PROTOCOLS[manifest.protocol].whole_tracks:
        score = ' "score": 0.9,'
        advice = " Each track needs a `score`, which is higher the surer you are."
    return Instructions(
        "A JSON list with one item per track: plain, gzipped or zipped. Each track has one entry "
        "per frame, which is a mask in COCO run-length encoding, or `null`." + advice,
        f'[{{"video_id": "{first.id}", "category_id": {category},{score}\n'
        f'  "segmentations": [null, {{"size": {list(first.size or ())}, "counts": "…"}}, …]}}]',
    )


JSON = Format(
    "json", "JSON", _claim, read_truth, read_submission, _sample, _instructions,
    ".json", (".json",), r"\.(txt|ini|json)$|seqmap", has_scores=True, write=writing.write,
)  # fmt: skip
