from dataclasses import dataclass
from typing import Literal

from baseline.frames import Detection
from baseline.stages import Filter
from baseline.support.matching import box_ious, mask_ious


@dataclass
class Suppress(Filter):
    """Non-maximum suppression: of two that overlap by `iou` or more, the less sure one goes."""

    by: Literal["box", "mask"] = "box"
    iou: float = 0.5

    def filter(self, detections: list[Detection], size: tuple[int, int]) -> list[Detection]:
        ranked = sorted(detections, key=lambda one: -one.score)
        if self.by == "mask":
            masks = [one.shape(size) for one in ranked]
            ious = mask_ious(masks, masks)
        else:
            boxes = [one.box for one in ranked]
            ious = box_ious(boxes, boxes)
        kept: list[int] = []
        for index in range(len(ranked)):
            if (ious[index, kept] < self.iou).all():
                kept.append(index)
        return [ranked[index] for index in kept]
