"""What our readers read, in the form that TrackEval's metrics take."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from evaluator.formats.events.format import EventLabels
from evaluator.geometry.rows import IGNORE_REGION, UNSCORED, VOID, Rows
from evaluator.manifest import Sequence
from evaluator.protocols import PROTOCOLS, Protocol
from evaluator.support.arrays import Array

FIRST_CLASS = 100  # clear of class 10, which marks ignore regions

Mask = tuple[int, int, int, dict[str, Any]]  # frame, track, class, COCO RLE


def event_data(truth: EventLabels, ids: Array) -> dict[str, Any]:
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


def mask_data(
    trackeval: Any,
    truth: Rows,
    rows: Rows,
    sequence: Sequence,
    protocol: Protocol,
    names: list[str],
) -> dict[str, Any]:
    true_masks = coco_masks(truth, sequence, protocol, is_truth=True)
    masks = coco_masks(rows, sequence, protocol, is_truth=False)
    numbers = sorted({mask[2] for mask in true_masks + masks if mask[2] >= FIRST_CLASS})
    classes = {names[number - FIRST_CLASS]: number for number in numbers}
    if not classes:
        return {}
    load = _kitti_dataset if protocol.ignore_regions else _youtube_vis_dataset
    with tempfile.TemporaryDirectory() as folder:
        dataset = load(trackeval, Path(folder), *_without_empty_frames(true_masks, masks), classes)
        raw = dataset.get_raw_seq_data("tracker", "sequence")
    return {name: dataset.get_preprocessed_seq_data(raw, name) for name in classes}


def box_data(
    trackeval: Any, truth: Rows, rows: Rows, sequence: Sequence, protocol: Protocol
) -> dict[str, Any]:
    *sides, length = _without_empty_frames(*(_boxes(one, sequence) for one in (truth, rows)))
    with tempfile.TemporaryDirectory() as folder:
        for path, side in zip(("gt/sequence/gt/gt", "runs/run/data/sequence"), sides, strict=True):
            lines = (
                [frame + 1, track, *box, int(not kind), UNSCORED - kind if kind else 1]
                for frame, track, kind, box in side
            )
            _write(Path(folder, f"{path}.txt"), "".join(f"{str(one)[1:-1]}\n" for one in lines))
        dataset = trackeval.datasets.MotChallenge2DBox({
            "GT_FOLDER": f"{folder}/gt",
            "TRACKERS_FOLDER": f"{folder}/runs",
            "BENCHMARK": "MOT20" if protocol.name == "mot20" else "MOT17",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": {"sequence": length},
            "PRINT_CONFIG": False,
        })  # fmt: skip
        raw = dataset.get_raw_seq_data("run", "sequence")
    return dict(dataset.get_preprocessed_seq_data(raw, "pedestrian"))


def _boxes(rows: Rows, sequence: Sequence) -> list[Any]:
    if rows.boxes is None:
        masks = coco_masks(rows, sequence, PROTOCOLS["standard"], is_truth=False)
        return [(frame, track, 0, coco.toBbox(mask).tolist()) for frame, track, _, mask in masks]
    columns = rows.frames, rows.ids, rows.categories, rows.boxes
    return list(zip(*(column.tolist() for column in columns), strict=True))


def coco_masks(rows: Rows, sequence: Sequence, protocol: Protocol, is_truth: bool) -> list[Mask]:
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
        if frame < end and category != VOID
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
