"""Score the same files with TrackEval.

Only the readers are shared. Masks go to pycocotools as they were written, less those with no
pixels where the protocol has none, and TrackEval's own datasets and metrics do the rest.
"""

import io
import json
import sys
import tempfile
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from evaluator import formats
from evaluator.errors import InvalidInput
from evaluator.formats.contents import IGNORE_REGION, Rows
from evaluator.formats.events.format import EventLabels
from evaluator.formats.files import Source
from evaluator.manifest import Sequence
from evaluator.protocols import Protocol, protocol_named
from evaluator.reports.report import Report
from evaluator.reports.table import rates_of
from evaluator.support.arrays import Array

TOLERANCE = 1e-9
FIRST_CLASS = 100  # clear of class 10, which marks ignore regions

Mask = tuple[int, int, int, dict[str, Any]]  # frame, track, class, COCO RLE
Results = dict[Any, dict[str, Any]]  # by TrackEval's metric


def differences(
    report: Report, truth: Source, submission: Source, min_score: float | None = None
) -> list[str]:
    """Where TrackEval disagrees with `report`, which vouches that the files are valid."""
    try:
        with redirect_stdout(io.StringIO()):
            import trackeval
    except ImportError:
        raise InvalidInput(
            "--cross-check needs TrackEval. Install it with: "
            f"{sys.executable} -m pip install --no-deps 'trackeval>=1.3' tabulate"
        ) from None

    quiet = {"PRINT_CONFIG": False}
    families = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(quiet)]
    families.append(trackeval.metrics.Identity(quiet))
    labelled = formats.read_truth(truth)
    protocol = protocol_named(report.protocol, labelled.manifest.format)
    manifest = labelled.manifest.only(report.sequences)
    predicted = formats.read_submission(
        submission, manifest, protocol.unscored_last_frames, True, min_score
    )
    names = list(manifest.categories.values())

    results: dict[str, dict[str, Results]] = {}  # by class, then by sequence
    for sequence in manifest.sequences:
        sides = labelled.sequences[sequence.id](), predicted.sequences[sequence.id]()
        if protocol.per_event:
            prepared = {names[0]: _event_data(*sides)}
        else:
            prepared = _mask_data(trackeval, sides[0], sides[1], sequence, protocol, names)
        for name, data in prepared.items():
            if data["num_gt_dets"] + data["num_tracker_dets"]:
                scores = {family: family.eval_sequence(data) for family in families}
                results.setdefault(name, {})[sequence.id] = scores
    return _compare_rows(report, results)


def _compare_rows(report: Report, results: dict[str, dict[str, Results]]) -> list[str]:
    ours = {(name, key) for name, own in report.by_class.items() for key in own}
    if odd := ours ^ {(name, key) for name, own in results.items() for key in own}:
        return [f"{name}, sequence {key}: only one side has masks." for name, key in sorted(odd)]
    found, totals = [], {}
    for name, rows in report.classes.items():
        totals[name] = _combine("combine_sequences", results[name])
        found += _compare(f"{name}, combined", rows["combined"], totals[name])
        for key, theirs in results[name].items():
            found += _compare(f"{name}, sequence {key}", rows["sequences"][key], theirs)
    if totals:
        found += _compare("pooled", report.pooled, _combine("combine_classes_det_averaged", totals))
    found += _compare_means("combined", report.combined, totals)
    for key, row in report.sequences.items():
        own = {name: results[name][key] for name in report.by_sequence[key]}
        found += _compare_means(f"sequence {key}", row, own)
    return found


def _compare_means(place: str, ours: dict[str, float], classes: dict[str, Results]) -> list[str]:
    """The rates are those of the classes with true masks, and the counts those of all."""
    with_truth = {
        name: results
        for name, results in classes.items()
        if any(one.get("IDTP") or one.get("IDFN") for one in results.values())
    }
    if not with_truth:
        return []  # TrackEval has no mean of no class
    rates = rates_of(ours)
    counts = {name: value for name, value in ours.items() if name not in rates}
    return [
        *_compare(place, rates, _combine("combine_classes_class_averaged", with_truth)),
        *_compare(place, counts, _combine("combine_classes_det_averaged", classes)),
    ]


def _combine(method: str, parts: dict[str, Results]) -> Results:
    return {
        family: getattr(family, method)({key: one[family] for key, one in parts.items()})
        for family in next(iter(parts.values()))
    }


def _compare(place: str, ours: dict[str, float], results: Results) -> list[str]:
    theirs = {name: value for one in results.values() for name, value in one.items()}
    means = {name: float(np.mean(theirs[name])) for name in ours}
    return [
        f"{place}: {name} is {ours[name]} here and {value} in TrackEval."
        for name, value in means.items()
        if not abs(ours[name] - value) <= TOLERANCE
    ]


def _event_data(truth: EventLabels, ids: Array) -> dict[str, Any]:
    """TrackEval has no dataset of events, so its metrics get IoUs from plain comparisons."""
    sides = truth.instances, ids
    known = [np.unique(side[side != 0]) for side in sides]
    data: dict[str, Any] = {"gt_ids": [], "tracker_ids": [], "similarity_scores": []}
    for start, stop in pairwise(truth.starts):
        present = [np.unique(side[start:stop][side[start:stop] != 0]) for side in sides]
        true, given = (
            (one[:, None] == side[start:stop]).astype(float)
            for one, side in zip(present, sides, strict=True)
        )
        shared = true @ given.T
        data["similarity_scores"].append(shared / (true.sum(1)[:, None] + given.sum(1) - shared))
        data["gt_ids"].append(known[0].searchsorted(present[0]))
        data["tracker_ids"].append(known[1].searchsorted(present[1]))
    for side, numbers in zip(("gt", "tracker"), known, strict=True):
        data[f"num_{side}_ids"] = len(numbers)
        data[f"num_{side}_dets"] = sum(map(len, data[f"{side}_ids"]))
    return data | {"num_timesteps": len(truth.starts) - 1}


def _mask_data(
    trackeval: Any,
    truth: Rows,
    rows: Rows,
    sequence: Sequence,
    protocol: Protocol,
    names: list[str],
) -> dict[str, Any]:
    true_masks = _masks(truth, sequence, protocol, is_truth=True)
    masks = _masks(rows, sequence, protocol, is_truth=False)
    numbers = sorted({mask[2] for mask in true_masks + masks if mask[2] >= FIRST_CLASS})
    classes = {names[number - FIRST_CLASS]: number for number in numbers}
    if not classes:
        return {}
    load = _kitti_dataset if protocol.ignore_regions else _youtube_vis_dataset
    with tempfile.TemporaryDirectory() as folder:
        dataset = load(trackeval, Path(folder), *_without_empty_frames(true_masks, masks), classes)
        raw = dataset.get_raw_seq_data("tracker", "sequence")
    return {name: dataset.get_preprocessed_seq_data(raw, name) for name in classes}


def _masks(rows: Rows, sequence: Sequence, protocol: Protocol, is_truth: bool) -> list[Mask]:
    end = sequence.first_frame + (sequence.length or np.inf) - protocol.unscored_last_frames
    rectangles = is_truth and protocol.runs_as_rectangles
    columns = rows.frames.tolist(), rows.ids.tolist(), rows.categories.tolist(), rows.counts
    masks = (
        (
            frame,
            track,
            10 if category == IGNORE_REGION else FIRST_CLASS + category,
            _coco_mask(counts, rows.size, rectangles),
        )
        for frame, track, category, counts in zip(*columns, strict=True)
        if frame < end
    )
    return [mask for mask in masks if protocol.empty_masks_count or coco.area(mask[3])]


def _coco_mask(counts: str, size: tuple[int, int], rectangles: bool) -> dict[str, Any]:
    """MouseSIS text is painted pixel by pixel, the slow and obvious way."""
    if " " in counts:
        pixels = np.zeros(size, np.uint8, order="F")
        flat = pixels.reshape(-1, order="F")
        numbers = [int(number) for number in counts.split()]
        for start, length in zip(numbers[::2], numbers[1::2], strict=True):
            if not rectangles:
                flat[start : start + length] = 1
            elif start > 0:
                left, top = divmod(start - 1, size[0])
                right, bottom = divmod(start + length - 1, size[0])
                pixels[top : bottom + 1, left : right + 1] = 1
        counts = coco.encode(pixels)["counts"].decode()
    return {"size": list(size), "counts": counts}


def _without_empty_frames(truth: list[Mask], masks: list[Mask]) -> tuple[Any, Any, int]:
    """No score depends on them, and MOTS text may leave their number open."""
    frames = {frame: n for n, frame in enumerate(sorted({mask[0] for mask in truth + masks}))}
    truth, masks = ([(frames[mask[0]], *mask[1:]) for mask in side] for side in (truth, masks))
    return truth, masks, max(1, len(frames))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True)
    path.write_text(text)


def _kitti_dataset(
    trackeval: Any, folder: Path, truth: list[Mask], masks: list[Mask], length: int, classes: Any
) -> Any:
    for path, side in (("gt/label_02", truth), ("trackers/tracker/data", masks)):
        lines = (
            f"{frame} {track} {category} {rle['size'][0]} {rle['size'][1]} {rle['counts']}\n"
            for frame, track, category, rle in side
        )
        _write(folder / path / "sequence.txt", "".join(lines))
    dataset = trackeval.datasets.KittiMOTS({
        "GT_FOLDER": str(folder / "gt"),
        "TRACKERS_FOLDER": str(folder / "trackers"),
        "SEQ_INFO": {"sequence": length},
        "PRINT_CONFIG": False,
    })  # fmt: skip
    dataset.class_name_to_class_id = classes
    return dataset


def _youtube_vis_dataset(
    trackeval: Any, folder: Path, truth: list[Mask], masks: list[Mask], length: int, classes: Any
) -> Any:
    labels = {
        "videos": [{"id": 1, "file_names": ["sequence/frame"] * length}],
        "categories": [{"id": number, "name": name} for name, number in classes.items()],
        "annotations": [],
    }
    _write(folder / "gt/youtube_vis_val/labels.json", json.dumps(labels))
    _write(folder / "trackers/youtube_vis_val/tracker/data/tracks.json", "[]")
    dataset = trackeval.datasets.YouTubeVIS({
        "GT_FOLDER": f"{folder}/gt/",
        "TRACKERS_FOLDER": f"{folder}/trackers/",
        "SPLIT_TO_EVAL": "val",
        "PRINT_CONFIG": False,
    })  # fmt: skip
    # Its loader takes ground truth only as uncompressed RLE, so the tracks go in afterwards.
    dataset.gt_data["annotations"] = _youtube_vis_tracks(truth, length)
    dataset.tracker_data["tracker"] = _youtube_vis_tracks(masks, length)
    return dataset


def _youtube_vis_tracks(masks: list[Mask], length: int) -> list[dict[str, Any]]:
    constants = {"video_id": 1, "score": 1, "area": 0, "iscrowd": 0}
    tracks: dict[tuple[int, int], dict[str, Any]] = {}
    for frame, track, category, rle in masks:
        if (track, category) not in tracks:
            own = {"id": len(tracks), "category_id": category, "segmentations": [None] * length}
            tracks[track, category] = constants | own
        tracks[track, category]["segmentations"][frame] = rle
    return list(tracks.values())
