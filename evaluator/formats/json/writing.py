"""Tracks become JSON."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from evaluator.formats.writing import coco_strings, refuse_loss
from evaluator.geometry.rows import IGNORE_REGION, VOID
from evaluator.geometry.tracks import Tracks
from evaluator.manifest import Manifest, Sequence, id_key


def write(
    manifest: Manifest, tracks: Mapping[str, Tracks], are_labels: bool
) -> Iterator[tuple[str, bytes]]:
    categories = [_as_written(key) for key in manifest.categories]
    document: Any = [
        track
        for sequence in manifest.sequences
        for track in _tracks(sequence, tracks[sequence.id], categories, are_labels)
    ]
    if are_labels:
        names = zip(categories, manifest.categories.values(), strict=True)
        document = {
            "videos": [_video(one, tracks[one.id].size) for one in manifest.sequences],
            "categories": [{"id": number, "name": name} for number, name in names],
            "annotations": [{"id": number} | one for number, one in enumerate(document, 1)],
        }
    yield "tracks.json", msgspec.json.encode(document)


def _video(sequence: Sequence, size: tuple[int, int]) -> dict[str, Any]:
    names = [f"{sequence.id}/{name}.png" for name in sequence.frames or ()]
    facts = {"id": _as_written(sequence.id), "height": size[0], "width": size[1]}
    return facts | {"length": sequence.length} | ({"file_names": names} if names else {})


def _tracks(
    sequence: Sequence, tracks: Tracks, categories: list[int | str], are_labels: bool
) -> list[dict[str, Any]]:
    refuse_loss(sequence.id, tracks, [IGNORE_REGION, VOID], "JSON")
    found: dict[tuple[int, int], dict[str, Any]] = {}

    def track(number: int, category: int, score: float = 1.0, is_crowd: bool = False) -> Any:
        if (number, category) not in found:
            score = 1.0 if math.isnan(score) else score
            found[number, category] = {
                "video_id": _as_written(sequence.id),
                "category_id": categories[category],
                "instance_id": tracks.given_ids[number],
                **({"iscrowd": int(is_crowd)} if are_labels else {"score": score}),
                "segmentations": [None] * (sequence.length or 0),
            }
        return found[number, category]

    for listed in zip(*(column.tolist() for column in tracks.listing or ()), strict=True):
        track(*listed)
    columns = tracks.frames - sequence.first_frame, tracks.ids, tracks.categories
    for counts, frame, *key in zip(
        coco_strings(tracks), *(c.tolist() for c in columns), strict=True
    ):
        track(*key)["segmentations"][frame] = {"size": tracks.size, "counts": counts}
    return [found[key] for key in sorted(found)]


def _as_written(name: str) -> int | str:
    """YouTube-VIS's own tools need numbers."""
    return int(name) if name.isdecimal() and id_key(name) == name and len(name) < 16 else name
