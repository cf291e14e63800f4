"""Video AP by TrackEval's TrackMAP.

TrackMAP orders equal scores by video name, and lets only one track take a crowd. So it gets the
videos in the order of their ids, and a copy of each crowd for each predicted track.
"""

from typing import Any

import numpy as np

from evaluator.crosscheck.inputs import coco_masks
from evaluator.formats.contents import Contents
from evaluator.formats.files import counting_order
from evaluator.geometry.rows import Rows
from evaluator.manifest import Sequence
from evaluator.protocols import Protocol

Track = tuple[float, bool, dict[int, Any]]  # its score, whether it is a crowd, and masks by frame


def scores(
    trackeval: Any, labelled: Contents[Rows], predicted: Contents[Rows], protocol: Protocol
) -> dict[str, dict[str, float]]:
    """Those of each class that has a true track which is no crowd."""
    options = {"PRINT_CONFIG": False, "USE_AREA_RANGES": False, "USE_TIME_RANGES": False}
    metric = trackeval.metrics.TrackMAP(options | {"IOU_THRESHOLDS": np.linspace(0.5, 0.95, 10)})
    names, manifest = list(predicted.manifest.categories.values()), predicted.manifest
    matched: dict[int, dict[str, Any]] = {}
    for video in sorted(manifest.sequences, key=lambda one: counting_order(one.id)):
        true, given = (
            _by_class(side.sequences[video.id](), video, protocol) for side in (labelled, predicted)
        )
        for number in {*true, *given}:
            data = _data(true.get(number, []), given.get(number, []))
            matched.setdefault(number, {})[video.id] = metric.eval_sequence(data)
    found = {}
    for number, videos in matched.items():
        by_limit = {}
        for metric.maxDet in (1, 10, 100):
            by_limit[metric.maxDet] = metric.combine_sequences(videos)
        if (ap := by_limit[100]["AP_all"]).min() >= 0:
            recalls = {f"AR{most}": by_limit[most]["AR_all"].mean() for most in (1, 10)}
            found[names[number]] = {"AP": ap.mean(), "AP50": ap[0], "AP75": ap[5]} | recalls
    return found


def _by_class(rows: Rows, video: Sequence, protocol: Protocol) -> dict[int, list[Track]]:
    assert rows.listing
    masks: list[dict[int, Any]] = [{} for _ in rows.listing.ids]
    for frame, track, _, mask in coco_masks(rows, video, protocol, is_truth=False):
        masks[track][frame] = mask
    tracks: dict[int, list[Track]] = {}
    for track, category, score, is_crowd in zip(*rows.listing, strict=True):
        tracks.setdefault(int(category), []).append((score, is_crowd, masks[track]))
    return tracks


def _data(true: list[Track], given: list[Track]) -> dict[str, Any]:
    given = sorted(given, key=lambda track: -track[0])[:100]
    true = [track for track in true for _ in range(len(given) if track[1] else 1)]
    return {
        "iou_type": "mask",
        "gt_track_ids": list(range(1, len(true) + 1)),
        "gt_track_iscrowd": [track[1] for track in true],
        "gt_tracks": [track[2] for track in true],
        "dt_track_ids": list(range(1, len(given) + 1)),
        "dt_track_scores": np.array([track[0] for track in given]),
        "dt_tracks": [track[2] for track in given],
    }
