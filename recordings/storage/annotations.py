"""Masks by sequence, frame and instance, from and to the MouseSIS annotation file."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from evaluator import formats
from evaluator.errors import InvalidInput, listed
from evaluator.formats.contents import Contents, Reading
from evaluator.geometry.rows import Rows
from evaluator.geometry.tracks import Tracks, decode_rows
from evaluator.manifest import Manifest, id_key
from recordings.files.atomic import whole_or_nothing
from recordings.storage.masks import Mask
from recordings.storage.recording import Recording

Instance = int | str


class SequenceMasks:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self.instances = tracks.names()

    def in_frame(self, frame: int) -> dict[Instance, Mask]:
        tracks = self._tracks
        return {
            self.instances[tracks.ids[index]]: Mask.from_tracks(tracks, index)
            for index in range(*tracks.frames.searchsorted([frame, frame + 1]))
            if tracks.areas[index]
        }

    def of_instance(self, instance: Instance) -> dict[int, Mask]:
        """An instance's masks by frame."""
        if instance not in self.instances:
            raise InvalidInput(f"There is no instance {instance}, only {listed(self.instances)}.")
        tracks = self._tracks
        own = (tracks.ids == self.instances.index(instance)) & (tracks.areas > 0)
        return {int(tracks.frames[n]): Mask.from_tracks(tracks, n) for n in own.nonzero()[0]}


class Annotations:
    """Ground truth or, given the manifest that it answers, a submission. Read on first use."""

    def __init__(self, path: str | os.PathLike[str], answers: Manifest | None = None) -> None:
        self.path, self._answers = Path(path), answers
        self._contents: Contents[Rows] | None = None
        self._decoded: dict[str, SequenceMasks] = {}

    @property
    def manifest(self) -> Manifest:
        return self._read().manifest

    def __contains__(self, sequence: str | int) -> bool:
        return id_key(sequence) in self.manifest.by_key()

    def __getitem__(self, sequence: str | int) -> SequenceMasks:
        if sequence not in self:
            known = listed(one.id for one in self.manifest.sequences)
            raise InvalidInput(f"{self.path} has no sequence {sequence}. It has {known}.")
        name = self.manifest.by_key()[id_key(sequence)].id
        if name not in self._decoded:
            self._decoded[name] = SequenceMasks(decode_rows(self._read().sequences[name]()))
        return self._decoded[name]

    def of(self, recording: Recording) -> SequenceMasks:
        """The masks of a recording, once it is certain that they fit its frames."""
        masks, stated = self[recording.id], self.manifest.by_key()[id_key(recording.id)]
        if (stated.length, stated.size) != (len(recording), recording.size):
            raise InvalidInput(
                f"{self.path} gives sequence {stated.id} {stated.length} frames of {stated.size}, "
                f"but {recording.path} has {len(recording)} of {recording.size} (height, width)."
            )
        return masks

    def __reduce__(self) -> tuple[Any, ...]:
        return Annotations, (self.path, self._answers)

    def _read(self) -> Contents[Rows]:
        self._contents = self._contents or (
            formats.read_submission(
                self.path,
                self._answers,
                Reading(spare_frames=1, skips_empty_masks=True, limits_runs=True),
            )
            if self._answers
            else formats.read_truth(self.path)
        )
        if self._contents.manifest.format == "events":
            raise InvalidInput(f"{self.path} holds labels of events, and no masks.")
        return self._contents


class AnnotationWriter:
    """Writes an annotation file. `category` is the default, and `encode` may be `Mask.to_coco`."""

    def __init__(
        self,
        description: str,
        category: str = "mouse",
        encode: Callable[[Mask, tuple[int, int]], dict[str, Any]] = Mask.to_mousesis,
    ) -> None:
        self._description, self._category, self._encode = description, (1, category), encode
        self._videos: list[dict[str, Any]] = []
        self._tracks: list[dict[str, Any]] = []
        self._categories: set[tuple[int, str]] = set()

    def add(
        self,
        sequence: str,
        size: tuple[int, int],
        frames: Iterable[Mapping[int, Mask]],
        categories: Mapping[int, tuple[int, str]] | None = None,
    ) -> None:
        """Adds a sequence. `frames` gives each frame's masks by instance, and is read once."""
        entries: dict[int, dict[int, tuple[Any, ...]]] = {}
        length = 0
        for masks in frames:
            for instance, mask in masks.items():
                box = [mask.left, mask.top, *mask.pixels.shape[::-1]]
                entries.setdefault(instance, {})[length] = self._encode(mask, size), mask.area, box
            length += 1
        self._videos.append({"id": sequence, "width": size[1], "height": size[0], "length": length})
        taken = self._tracks[-1]["id"] if self._tracks else 0  # ids are unique in the file
        for instance in sorted(entries):
            rows = (entries[instance].get(frame, [None] * 3) for frame in range(length))
            columns = zip(
                ("segmentations", "areas", "bboxes"), zip(*rows, strict=True), strict=True
            )
            category = (categories or {}).get(instance, self._category)
            self._categories.add(category)
            track = {"id": taken + instance, "video_id": sequence, "category_id": category[0]}
            self._tracks.append(track | {"iscrowd": 0} | dict(columns))

    def write(self, path: Path) -> None:
        categories = sorted(self._categories) or [self._category]
        document = {
            "info": {"description": self._description},
            "videos": self._videos,
            "annotations": self._tracks,
            "categories": [{"id": number, "name": name} for number, name in categories],
        }
        with whole_or_nothing(path) as partial:
            partial.write_bytes(msgspec.json.encode(document))
