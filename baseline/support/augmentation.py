"""Test-time augmentation: boxes found in altered images steady those of the original."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from baseline.frames import Detection
from baseline.support.matching import box_areas, box_ious, pairs
from evaluator.support.arrays import Array

VARIANTS = [(True, 1.0, 0), (False, 0.85, 0), (False, 1.0, 5), (False, 1.0, -5)]  # flip, zoom, turn
MIN_IOU, MAX_AREA_RATIO = 0.3, 1.5


def detect_augmented(
    detect: Callable[[list[Array]], list[list[Detection]]], images: list[Array]
) -> list[list[Detection]]:
    """Detections whose boxes are the mean of their matches, weighted by confidence."""
    height, width = images[0].shape[:2]
    groups = [[[one] for one in found] for found in detect(images)]
    for flip, zoom, degrees in VARIANTS:
        forth = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
        if flip:
            forth[0] = [0, 0, width - 1] - forth[0]
        back = cv2.invertAffineTransform(forth)
        altered = [
            cv2.warpAffine(image, forth, (width, height), borderMode=cv2.BORDER_REPLICATE)
            for image in images
        ]
        for image_groups, found in zip(groups, detect(altered), strict=True):
            _join(image_groups, [replace(one, box=_moved(one.box, back)) for one in found])
    return [[_fused(group) for group in image_groups] for image_groups in groups]


def _moved(box: Array, matrix: Array) -> Array:
    """A box, transformed as its inscribed ellipse is. Turning its corners would inflate it."""
    centre = matrix @ [*((box[:2] + box[2:]) / 2 - 0.5), 1] + 0.5
    reach = np.linalg.norm(matrix[:, :2] * (box[2:] - box[:2]) / 2, axis=1)
    return np.concatenate([centre - reach, centre + reach])


def _join(groups: list[list[Detection]], found: list[Detection]) -> None:
    originals = np.reshape([group[0].box for group in groups], (-1, 4))
    boxes = np.reshape([one.box for one in found], (-1, 4))
    a, b = box_areas(originals)[:, None], box_areas(boxes)
    alike = np.maximum(a, b) <= MAX_AREA_RATIO * np.minimum(a, b)
    for row, column in pairs(box_ious(originals, boxes) * alike, MIN_IOU).items():
        groups[row].append(found[column])


def _fused(group: list[Detection]) -> Detection:
    weights = [one.score + 1e-9 for one in group]
    return replace(group[0], box=np.average([one.box for one in group], 0, weights))
