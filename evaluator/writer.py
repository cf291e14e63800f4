"""Arrays become a submission: a file in any format, or one to score as it is."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from evaluator import formats
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats import arrays, writing
from evaluator.formats.contents import Contents, Reading, coverage_warnings, size_problem
from evaluator.formats.json.masks import NO_SCORE
from evaluator.geometry.rows import Listing, Rows
from evaluator.geometry.tracks import decode_rows
from evaluator.manifest import Manifest, Sequence, id_key

Id = str | int
Shape = str | tuple[float, ...]  # a COCO string, or a box


@dataclass
class _Track:
    name: Id
    category: str
    shapes: dict[int, Shape] = field(default_factory=dict)  # by frame, like the next
    scores: dict[int, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        found = list(self.scores.values())
        return (found[0] if len(set(found)) == 1 else float(np.mean(found))) if found else 1.0


class SubmissionWriter:
    """Collects masks or boxes in any order, keeping only their run lengths.

    It takes a manifest, as an object, as parsed JSON or as a file. Given only each sequence's
    number of frames, it writes JSON.
    """

    def __init__(self, lengths: Manifest | Mapping[Any, Any] | str | os.PathLike[str]) -> None:
        if isinstance(lengths, Mapping) and not isinstance(lengths.get("format"), str):
            sequences = tuple(Sequence(str(name), int(n), None) for name, n in lengths.items())
            self.manifest = Manifest("json", "standard", sequences, {})
        else:
            self.manifest = formats.read_manifest(lengths)
        self._format = formats.FORMATS[self.manifest.format]
        if not self._format.write:
            raise InvalidInput(f"These labels need no writer. {self._instructions()}")
        self._sequences, self._categories = self.manifest.by_key(), self.manifest.category_numbers()
        self._sizes = {key: one.size for key, one in self._sequences.items() if one.size}
        self._tracks: dict[str, dict[object, _Track]] = {key: {} for key in self._sequences}
        self._foreign: list[str] = []

    @staticmethod
    def of_tracks(tracks: list[Any], manifest: Manifest, reading: Reading) -> SubmissionWriter:
        """From tracks in the shape of the JSON format, whose masks may also be arrays."""
        writer = SubmissionWriter(manifest)
        for number, track in enumerate(tracks):
            if not isinstance(track, Mapping) or not {"video_id", "segmentations"} <= track.keys():
                raise InvalidInput(
                    f"Track {number} must be a dict with video_id and segmentations."
                )
            if not (sequence := writer._sequences.get(id_key(track["video_id"]))):
                writer._foreign += {str(track["video_id"])} - {*writer._foreign}
                continue
            place, masks = f"Sequence {shown(sequence.id)}, track {number}", track["segmentations"]
            if sequence.length and not 0 <= sequence.length - len(masks) <= reading.spare_frames:
                raise InvalidInput(
                    f"{place}: it has {len(masks)} entries for {sequence.length} frames."
                )
            name = track.get("instance_id", track.get("id", number))
            category = writer._category(track.get("category_id"), place)
            own = writer._tracks[id_key(sequence.id)][number] = _Track(_plain(name), category)
            own.scores[0] = _number(track.get("score"), place)
            for frame, mask in enumerate(masks):
                if shape := writer._shape(sequence, mask, None, f"{place}, frame {frame}"):
                    own.shapes[frame] = shape
        return writer

    def add(
        self,
        sequence: Id,
        frame: int | str,
        track: Id,
        mask: ArrayLike | dict[str, Any] | None = None,
        category: Id | None = None,
        score: float | None = None,
        box: ArrayLike | None = None,
    ) -> None:
        """Add a binary mask or a COCO RLE, or a box as left, top, width and height.

        Frames count from 0. A binary mask with no pixels is left out.
        """
        place = f"Sequence {sequence}, track {track}, frame {frame}"
        found, index = self._frame(sequence, frame, place)
        if mask is None and box is None:
            raise InvalidInput(f"{place}: give a mask or a box.")
        if shape := self._shape(found, mask, box, place):
            key = id_key(_plain(track)), self._category(category, place)
            own = self._tracks[id_key(sequence)].setdefault(key, _Track(_plain(track), key[1]))
            if index in own.shapes:
                raise InvalidInput(f"{place}: the track already has a mask in this frame.")
            own.scores |= {} if score is None else {index: _number(score, place)}
            own.shapes[index] = shape

    def add_frame(
        self, sequence: Id, frame: int | str, ids: ArrayLike, category: Id | None = None
    ) -> None:
        """Add an image that holds each pixel's track, and 0 for none."""
        place = f"Sequence {sequence}, frame {frame}"
        found, _ = self._frame(sequence, frame, place)
        size, masks = arrays.masks_of_ids(ids, place)
        self._fit(found, size, place)
        for track, counts in masks.items():
            self.add(sequence, frame, track, {"size": size, "counts": counts}, category)

    def to_bytes(self) -> bytes:
        return writing.as_one_file(self._files(), self._format.name == "json")

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, gzipped if the name ends in .gz. Other formats make a .zip, or a folder."""
        writing.save(self._files(), Path(path), self._format.name == "json")

    def contents(self, manifest: Manifest, reading: Reading) -> Contents[Rows]:
        """What reading its file would give."""
        if self._format.geometry == "boxes" != formats.FORMATS[manifest.format].geometry:
            raise InvalidInput("The submission is boxes, but this ground truth needs masks.")
        known, filled = manifest.by_key(), [key for key, own in self._tracks.items() if own]
        foreign = self._foreign + [self._sequences[key].id for key in filled if key not in known]
        warnings = coverage_warnings(manifest, {known[n].id for n in filled if n in known}, foreign)
        readers = {one.id: partial(self._rows, one, manifest, reading) for one in known.values()}
        masks = sum(len(one.shapes) for own in self._tracks.values() for one in own.values())
        return Contents(manifest, readers, 500 * masks, warnings)

    def _files(self) -> dict[str, bytes]:
        used = (one.category for own in self._tracks.values() for one in own.values())
        manifest = replace(
            self.manifest, categories=self.manifest.categories or {n: n for n in used}
        )
        contents = self.contents(manifest, Reading(drops_nothing=True))
        tracks = contents.map(lambda _, rows: decode_rows(rows))
        sequences = (writing.with_length(one, tracks[one.id].frames) for one in manifest.sequences)
        assert self._format.write
        return dict(
            self._format.write(replace(manifest, sequences=tuple(sequences)), tracks, False)
        )

    def _rows(self, sequence: Sequence, manifest: Manifest, reading: Reading) -> Rows:
        key, where = id_key(sequence.id), f"Sequence {shown(sequence.id)}"
        tracks, least = list(self._tracks.get(key, {}).values()), reading.min_score
        are_boxes, numbers = self._format.geometry == "boxes", manifest.category_numbers()
        size = self._sizes.get(key) or sequence.size or (1, 1)
        if size != (sequence.size or size) and not are_boxes:
            raise InvalidInput(f"{where}: {size_problem(size, sequence.size or size)}")
        if unknown := {one.category for one in tracks} - numbers.keys():
            raise InvalidInput(f"{where}: {_unknown_category(min(unknown), manifest)}")
        if (reading.needs_scores or least is not None) and any(math.isnan(t.score) for t in tracks):
            raise InvalidInput(f"{where}: {NO_SCORE}")
        tracks = [one for one in tracks if are_boxes or least is None or one.score >= least]
        means = [one.score for one in tracks]
        rows = [
            (frame, number, score, shape)
            for number, (one, mean) in enumerate(zip(tracks, means, strict=True))
            for frame, shape in sorted(one.shapes.items())
            for score in [one.scores.get(frame, mean) if are_boxes else mean]
            if least is None or score >= least
        ]
        frames, ids = (np.array([row[column] for row in rows], np.int64) for column in (0, 1))
        if sequence.length is not None and frames.max(initial=-1) >= sequence.length:
            raise InvalidInput(f"{where}: frames run from 0 to {sequence.length - 1}.")
        shapes: list[Any] = [row[3] for row in rows]
        categories = np.array([numbers[one.category] for one in tracks], np.int64)
        return Rows(
            size, frames + sequence.first_frame, ids, [one.name for one in tracks], categories[ids],
            [] if are_boxes else shapes,
            lambda row: f"{where}, track {shown(tracks[ids[row]].name)}, frame {frames[row]}",
            Problems(), Problems(),
            Listing(np.arange(len(tracks)), categories, np.array(means), categories < 0),
            boxes=np.reshape(shapes, (-1, 4)).astype(float) if are_boxes else None,
            scores=np.array([row[2] for row in rows], float),
        )  # fmt: skip

    def _frame(self, sequence: Id, frame: int | str, place: str) -> tuple[Sequence, int]:
        """Where the labels' frames have names, a name will do."""
        if not (found := self._sequences.get(id_key(sequence))):
            known = listed(one.id for one in self.manifest.sequences)
            raise InvalidInput(f"{place}: the sequence is not one of {known}.")
        if isinstance(frame, str):
            if not found.frames or frame not in found.frames:
                raise InvalidInput(f"{place}: no frame has this name. Give its number, from 0.")
            return found, found.frames.index(frame)
        if frame < 0 or (found.length is not None and frame >= found.length):
            end = f" to {found.length - 1}" if found.length else ""
            raise InvalidInput(f"{place}: frames run from 0{end}.")
        return found, int(frame)

    def _shape(self, sequence: Sequence, mask: Any, box: Any, place: str) -> Shape | None:
        takes_boxes = self._format.geometry == "boxes"
        if box is not None and takes_boxes:
            return arrays.checked_box(box, place)
        if mask is None and box is not None:
            raise InvalidInput(f"{place}: these labels need a mask, and a box will not do.")
        size, counts = arrays.encoded(mask, sequence.size, place)
        if size:
            self._fit(sequence, size, place)
        if takes_boxes and size and counts:
            return arrays.box_around(counts, size, place)
        return counts

    def _fit(self, sequence: Sequence, size: tuple[int, int], place: str) -> None:
        Sequence(sequence.id, None, size)  # which refuses a size past the limits
        if (expected := self._sizes.setdefault(id_key(sequence.id), size)) != size:
            raise InvalidInput(f"{place}: {size_problem(size, expected)}")

    def _category(self, given: Id | None, place: str) -> str:
        if given is None and len(self._categories) < 2:
            return next(iter(self._categories), "1")
        if self._categories and id_key(_plain(given)) not in self._categories:
            raise InvalidInput(f"{place}: {_unknown_category(given, self.manifest)}")
        return id_key(_plain(given))

    def _instructions(self) -> str:
        return self._format.instructions(self.manifest).text


def _unknown_category(given: object, manifest: Manifest) -> str:
    known = listed(f"{key} ({name})" for key, name in manifest.categories.items())
    return f"the category is {'missing' if given is None else shown(given)}. Use one of: {known}."


def _plain(name: Any) -> Any:
    """An id may be a NumPy number or a tensor."""
    return name.item() if hasattr(name, "item") else name


def _number(score: Any, place: str) -> float:
    try:
        return math.nan if score is None else float(score)
    except TypeError, ValueError:
        raise InvalidInput(f"{place}: the score must be a number.") from None
