"""A sequence's tracks as a submission, as rows of a table, and as pictures."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from msgspec.structs import replace
from scipy.ndimage import gaussian_filter1d

from baseline.frames import Track
from evaluator import Manifest, SubmissionWriter
from evaluator.errors import InvalidInput
from evaluator.formats.png.values import PLAIN
from evaluator.manifest import Sequence, id_key
from evaluator.protocols import PROTOCOLS
from evaluator.support.arrays import Array
from evaluator.support.colours import track_colour
from recordings import Dataset, Mask, Recording
from recordings.rendering import pictures

Tracks = Mapping[int, Track]  # by id

COLUMNS = "sequence frame time id x y area left top width height heading".split()  # noqa: SIM905
TRAIL = 60  # frames
TURNING = 8  # frames over which the direction of travel tells the head from the tail


def manifest_of(dataset: Dataset, kind: str) -> Manifest:
    """For writing its tracks in this format."""
    sequences = [Sequence(one.id, len(one), one.size, int(kind == "mot")) for one in dataset]
    if kind == "png":
        named = zip(sequences, dataset, strict=True)
        sequences = [replace(one, frames=tuple(own.frame_names)) for one, own in named]
    return Manifest(kind, "mots" if kind == "mots" else "standard", tuple(sequences), PLAIN)


def add_tracks(writer: SubmissionWriter, recording: Recording, tracks: Tracks) -> None:
    """Where masks may not overlap, a shared pixel goes to the lowest id."""
    manifest, [sequence] = writer.manifest, writer.manifest.only([recording.id]).sequences
    is_exclusive = manifest.format == "png" or PROTOCOLS[manifest.protocol].exclusive_masks
    category = "1" if "1" in manifest.categories else None
    places = _places(sequence, recording)
    for frame, masks in enumerate(_by_frame(tracks, len(recording))):
        taken = np.zeros(recording.size if is_exclusive else 0, bool)
        for number, mask in masks.items() if frame in places else ():
            if is_exclusive:
                mask = Mask.crop(mask.pixels & ~taken[mask.window], mask.top, mask.left)
                taken[mask.window] |= mask.pixels
            if mask:
                writer.add(
                    recording.id, places[frame], number, mask.to_coco(recording.size), category
                )


def _places(sequence: Sequence, recording: Recording) -> dict[int, int]:
    """From the recording's frames to those of the labels, which may have fewer."""
    if sequence.length in (None, len(recording)):
        return {frame: frame for frame in range(len(recording))}
    frames = {id_key(name): number for number, name in enumerate(recording.frame_names)}
    if not sequence.frames or not frames.keys() >= set(map(id_key, sequence.frames)):
        raise InvalidInput(
            f"Sequence {sequence.id} has {sequence.length} frames, "
            f"but {recording.path} has {len(recording)}."
        )
    return {frames[id_key(name)]: place for place, name in enumerate(sequence.frames)}


def table_rows(recording: Recording, tracks: Tracks) -> list[list[object]]:
    """`COLUMNS` for each mask, by frame. Times are seconds from the first frame."""
    rows: list[tuple[int, int, list[object]]] = []
    times = (recording.frame_times - recording.frame_times[:1]) / 1e6
    for number, track in tracks.items():
        if not (facts := [(frame, *_measured(mask)) for frame, mask in track.items() if mask]):
            continue
        frames, centres, axes, sizes = zip(*facts, strict=True)
        headings = _headings(np.array(centres), np.array(axes))
        for frame, centre, size, heading in zip(frames, centres, sizes, headings, strict=True):
            place = round(centre.real, 2), round(centre.imag, 2)
            time, angle = round(float(times[frame]), 6), round(float(heading), 1) % 360
            rows.append((frame, number, [recording.id, frame, time, number, *place, *size, angle]))
    return [row for *_, row in sorted(rows, key=lambda row: row[:2])]


def _measured(mask: Mask) -> tuple[complex, float, tuple[int, ...]]:
    """The centroid, the angle of the long axis, and the area and box."""
    moments = cv2.moments(mask.pixels.view(np.uint8))
    axis = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    return complex(*mask.centroid), axis, (mask.area, mask.left, mask.top, *mask.pixels.shape[::-1])


def _headings(centres: Array, axes: Array) -> Array:
    """Degrees, clockwise from the right: the end of the long axis towards which it moves."""
    axes = np.unwrap(axes, period=np.pi)
    forwards = (np.diff(centres, prepend=centres[0]) * np.exp(-1j * axes)).real
    degrees: Array = np.degrees(axes + np.pi * (gaussian_filter1d(forwards, TURNING) < 0)) % 360
    return degrees


def drawn(recording: Recording, tracks: Tracks) -> Iterator[Array]:
    """RGB frames with masks and trails."""
    colours = {number: track_colour(place) for place, number in enumerate(tracks)}
    trails: dict[int, deque[Array]] = defaultdict(lambda: deque(maxlen=TRAIL))
    thickness = max(1, recording.size[0] // 400)
    for frame, masks in enumerate(_by_frame(tracks, len(recording))):
        picture = recording.frame(frame)
        for number, mask in masks.items():
            trails[number].append(mask.centroid.round())
            line = np.array(trails[number], np.int32)
            cv2.polylines(picture, [line], False, colours[number], thickness, cv2.LINE_AA)
        pictures.fill(picture, masks, colours)
        yield picture


def _by_frame(tracks: Tracks, length: int) -> Iterator[dict[int, Mask]]:
    present = defaultdict(list)
    for number in sorted(tracks):
        for frame in tracks[number].packed:
            present[frame].append(number)
    for frame in range(length):
        yield {number: mask for number in present[frame] if (mask := tracks[number][frame])}
