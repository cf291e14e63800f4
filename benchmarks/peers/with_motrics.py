"""The fastest assembly we know: orjson, pycocotools.mask.iou and motrics. It validates nothing."""

import sys
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import Any

import motrics
import numpy as np
import orjson
from motrics import kitti_mots
from pycocotools import mask as coco

Scorer = Callable[[], list[float]]  # from the submission's file to the HOTA of each class
Frames = tuple[list[list[int]], list[list[Any]]]  # ids and masks


def load_json(folder: Path, submission: Path) -> Scorer:
    labels = orjson.loads((folder / "gt/youtube_vis_val/labels.json").read_bytes())
    for track in labels["annotations"]:
        track["segmentations"] = coco.frPyObjects(
            track["segmentations"], track["height"], track["width"]
        )
    lengths = {video["id"]: video["length"] for video in labels["videos"]}
    truth = _by_frame(labels["annotations"], lengths)

    def scorer() -> list[float]:
        results = []
        for name, (ids, masks) in _by_frame(orjson.loads(submission.read_bytes()), lengths).items():
            true_ids, true_masks = truth[name]
            ious: list[Any] = [
                coco.iou(true, found, [0] * len(found)).tolist()
                if true and found
                else [[]] * len(true)
                for true, found in zip(true_masks, masks, strict=True)
            ]
            results.append(_metrics(true_ids, ids, ious))
        return [combined_hota(results)]

    return scorer


def load_kitti(folder: Path) -> Scorer:
    truth = {
        path.name: kitti_mots.load_kitti_mots_gt(path) for path in (folder / "gt").glob("*.txt")
    }

    def scorer() -> list[float]:
        results: dict[str, list[Any]] = {"car": [], "pedestrian": []}
        for name, (labels, regions) in truth.items():
            found = kitti_mots.load_kitti_mots(folder / "track_rcnn" / name)
            for category, sequences in results.items():
                table = kitti_mots.preprocess_kitti_mots(
                    labels, found, category, ignore_regions=regions
                )
                sequences.append(_metrics(*table))
        return [combined_hota(sequences) for sequences in results.values()]

    return scorer


def _by_frame(tracks: list[dict[str, Any]], lengths: dict[str, int]) -> dict[str, Frames]:
    sequences: dict[str, Frames] = {
        name: ([[] for _ in range(length)], [[] for _ in range(length)])
        for name, length in lengths.items()
    }
    for number, track in enumerate(tracks):
        ids, masks = sequences[track["video_id"]]
        entries = track["segmentations"]
        for frame in compress(range(len(entries)), entries):
            ids[frame].append(number)
            masks[frame].append(entries[frame])
    return sequences


def _metrics(*table: Any) -> Any:
    motrics.compute_clear_from_similarity(*table)
    motrics.compute_identity_from_similarity(*table)
    return motrics.compute_hota_from_similarity(*table)


def combined_hota(results: list[Any]) -> float:
    found = np.array([one.hota_tp_alphas for one in results])
    errors = np.array([[one.hota_fn_alphas, one.hota_fp_alphas] for one in results]).sum(
        axis=(0, 1)
    )
    association = (found * [one.assa_alphas for one in results]).sum(axis=0)
    return float(np.sqrt(association / np.maximum(1, found.sum(axis=0) + errors)).mean())


if __name__ == "__main__":
    root = Path(sys.argv[2])
    if sys.argv[1] == "json":
        print(load_json(root, root / "runs/youtube_vis_val/run/data/results.json")())
    else:
        print(load_kitti(root)())
