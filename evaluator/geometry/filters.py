"""What the rules of a protocol do to tracks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.geometry.intersections import intersect
from evaluator.geometry.tracks import Tracks, measure, of_boxes
from evaluator.manifest import Sequence, id_key
from evaluator.protocols import Protocol
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel


def scored_masks(tracks: Tracks, sequence: Sequence, protocol: Protocol) -> Tracks:
    """Drops masks with no pixels and those of the last frames, as the protocol says."""
    if protocol.on_boxes and not tracks.are_boxes:
        tracks = as_boxes(tracks)
    if tracks.listing and not protocol.whole_tracks:
        tracks = replace(tracks, listing=None)
    if not (protocol.empty_masks_count or tracks.areas.all()):
        tracks = tracks.where(tracks.areas > 0)
    count = protocol.unscored_last_frames
    if protocol.by_object:
        end = sequence.first_frame + (sequence.length or 0) - count
        tracks = replace(tracks, scored_frames=range(sequence.first_frame, end))
    if not count:
        return tracks
    if sequence.length is None:
        raise InvalidInput(
            f"Sequence {shown(sequence.id)} has no stated length, so this protocol cannot leave "
            "out its last frame. Add a seqmap, or use another protocol."
        )
    return tracks.where(tracks.frames < sequence.first_frame + sequence.length - count)


def as_boxes(tracks: Tracks) -> Tracks:
    own = tracks.where(tracks.areas > 0)
    rest = own.frames, own.ids, own.categories, own.rows, own.scores
    return of_boxes(own.size, own.given_ids, own.boxes.astype(float), *rest)


def refuse_overlaps(tracks: Tracks, place: Callable[[int], str]) -> None:
    """Ignore regions may overlap each other, and nothing else."""
    first, second, _ = intersect(tracks, tracks)
    is_object = tracks.categories >= 0
    clashes = np.flatnonzero(is_object[first] | is_object[second])
    if len(clashes):
        problems = Problems()
        problems.add(
            place(tracks.rows[second[clashes[0]]]),
            "the mask overlaps another, which this protocol forbids. Give each pixel to one "
            f"object. The other: {place(tracks.rows[first[clashes[0]]])}.",
            len(clashes),
        )
        problems.refuse()


def refuse_wrong_ids(
    tracks: Tracks, sequence: Sequence, protocol: Protocol, place: Callable[[int], str]
) -> None:
    """For protocols under which an id has a meaning."""
    if protocol.highest_id:
        allowed = [str(number + 1) for number in range(protocol.highest_id)]
        rule = f"This protocol takes {len(allowed)} tracks at most, with the ids from 1 up."
    elif isinstance(sequence.objects, dict):
        allowed = list(sequence.objects)
        rule = f"Use the ids of the first masks: {listed(allowed) or 'there is none'}."
    else:
        return
    problems, free = Problems(), set(allowed)
    for mask in np.flatnonzero(tracks.first_masks()):
        if (key := id_key(tracks.given_ids[tracks.ids[mask]])) not in free:
            fault = "is that of another track too" if key in allowed else "is not allowed here"
            problems.add(place(tracks.rows[mask]), f"the id {shown(key)} {fault}. {rule}")
        free.discard(key)
    problems.refuse()


def without_pixels_of(tracks: Tracks, void: Tracks) -> Tracks:
    """`void` has at most one mask in a frame. A mask that loses all its pixels stays."""
    cut, cutters, _ = intersect(tracks, void)
    if not len(cut):
        return tracks
    holes = np.zeros_like(tracks.spans)
    holes[cut] = void.spans[cutters]
    bounds = np.empty(len(tracks.bounds) + int(np.diff(holes).sum()), np.int32)
    spans = np.empty_like(tracks.spans)
    _subtract(tracks.bounds, tracks.spans, void.bounds, holes, bounds, spans)
    areas, boxes = measure(bounds, spans, tracks.size[0])
    return replace(tracks, bounds=bounds, spans=spans, areas=areas, boxes=boxes)


def outside_regions(predicted: Tracks, regions: Tracks) -> Tracks:
    """Drops the masks that lie more than half inside the regions, which must not overlap.

    The protocol spares matched masks, but no matching is needed to tell: a mask with IoU 0.5 has
    half of its pixels in a true mask, and true masks never touch the regions.
    """
    masks, _, pixels = intersect(predicted, regions)
    inside = np.bincount(masks, pixels, minlength=len(predicted))
    return predicted.where(2 * inside <= predicted.areas)


def disjoint(regions: Tracks) -> Tracks:
    """Gives each pixel that several regions of a frame cover to one of them."""
    bounds = regions.bounds
    frames = np.unique(regions.frames[intersect(regions, regions).first])
    if len(frames):
        bounds = bounds.copy()
    for frame in frames:
        spans = regions.spans[regions.frames == frame]
        starts = np.concatenate([np.arange(begin, end, 2) for begin, end in spans])
        starts = starts[bounds[starts].argsort(kind="stable")]
        covered = np.maximum.accumulate(bounds[starts + 1])[:-1]
        later = starts[1:]
        bounds[later] = np.minimum(np.maximum(bounds[later], covered), bounds[later + 1])
    return replace(regions, bounds=bounds)


def runs_as_rectangles(truth: Tracks) -> Tracks:
    """Reads the masks that were MouseSIS text as the MouseSIS toolkit v1.0.0 does."""
    if not truth.is_text.any():
        return truth
    height = truth.size[0]
    columns = (truth.boxes[:, 2] - truth.boxes[:, 0] + 1).sum()
    bounds = np.empty(len(truth.bounds) + 2 * columns, np.int32)  # a column adds at most one run
    spans = np.empty_like(truth.spans)
    used = _rectangles(truth.bounds, truth.spans, truth.is_text, height, bounds, spans)
    bounds.resize(used, refcheck=False)
    areas, boxes = measure(bounds, spans, height)
    return replace(truth, bounds=bounds, spans=spans, areas=areas, boxes=boxes)


@kernel
def _subtract(
    bounds: Array, spans: Array, holes: Array, hole_spans: Array, new: Array, new_spans: Array
) -> None:
    used = 0
    for mask in range(len(spans)):
        new_spans[mask, 0], hole, last_hole = used, hole_spans[mask, 0], hole_spans[mask, 1]
        for run in range(spans[mask, 0], spans[mask, 1], 2):
            start, end = bounds[run], bounds[run + 1]
            while hole < last_hole and holes[hole] < end:
                if holes[hole] > start:
                    new[used], new[used + 1] = start, holes[hole]
                    used += 2
                start = max(start, holes[hole + 1])
                if start >= end:
                    break
                hole += 2
            if start < end:
                new[used], new[used + 1] = start, end
                used += 2
        new_spans[mask, 1] = used


@kernel
def _rectangles(
    bounds: Array, spans: Array, is_text: Array, height: int, new_bounds: Array, new_spans: Array
) -> int:
    """A run becomes the rectangle between the pixel before it and its last pixel."""
    used = 0
    for mask in range(len(spans)):
        new_spans[mask, 0] = used
        covered = 0
        for run in range(spans[mask, 0], spans[mask, 1], 2):
            start, end = bounds[run], bounds[run + 1]
            if not is_text[mask]:
                new_bounds[used], new_bounds[used + 1] = start, end
                used += 2
            elif start > 0:
                first_column, top = divmod(start - 1, height)
                last_column, bottom = divmod(end - 1, height)
                if top > bottom:
                    continue
                for column in range(first_column, last_column + 1):
                    new_bounds[used] = max(covered, column * height + top)
                    new_bounds[used + 1] = covered = column * height + bottom + 1
                    used += 2
        new_spans[mask, 1] = used
    return used
