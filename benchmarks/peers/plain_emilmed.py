"""The networks of `emilmed --small` in the obvious way: a frame at a time, at default settings."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torchvision.ops import nms
from transformers import Sam2Processor

from baseline.detect.quiet_ultralytics import YOLO
from baseline.frames import Detection, Frame
from baseline.networks.common import DEVICE, THREADS
from baseline.segment.sam import tuned_sam
from evaluator.support.arrays import Array
from recordings import LeakyIntegrator, Mask, Recording

MODEL, SIZE = "facebook/sam2.1-hiera-tiny", 512


class PlainLoop:
    def __init__(self, weights: Path) -> None:
        self._yolos = [YOLO(weights / name) for name in ("yolo_frame.pt", "yolo_e2vid.pt")]
        self._sam, _ = tuned_sam(weights / "sam.safetensors")
        self._processor = Sam2Processor.from_pretrained(
            MODEL, size={"height": SIZE, "width": SIZE}, target_size=SIZE
        )

    def frames(self, recording: Recording) -> Iterator[Frame]:
        for index, from_events in enumerate(LeakyIntegrator(memory=0.5).frames(recording)):
            grays = cv2.equalizeHist(recording.gray(index)), from_events
            images = [cv2.cvtColor(one, cv2.COLOR_GRAY2RGB) for one in grays]
            found = self._boxes(images)
            masks = self._masks(images[0], found[:, :4]) if len(found) else []
            detections = [
                Detection(row[:4], row[4], mask=Mask.crop(mask))
                for row, mask in zip(found, masks, strict=True)
            ]
            yield Frame(recording, index, detections=detections)

    def _boxes(self, images: list[Array]) -> Array:
        found = torch.cat([
            yolo.predict(image, conf=0.1, device=str(DEVICE), verbose=False)[0].boxes.data
            for yolo, image in zip(self._yolos, images, strict=True)
        ])  # fmt: skip
        torch.set_num_threads(THREADS)  # or SAM would have fewer than ours
        return np.array(found[nms(found[:, :4], found[:, 4], 0.75)].tolist())

    @torch.inference_mode()
    def _masks(self, image: Array, boxes: Array) -> list[Array]:
        inputs = self._processor(image, input_boxes=[boxes.tolist()], return_tensors="pt")
        logits = self._sam(**inputs.to(DEVICE), multimask_output=False).pred_masks
        [masks] = self._processor.post_process_masks(logits, inputs["original_sizes"])
        square = np.ones((3, 3), np.uint8)
        return [
            cv2.erode(cv2.dilate(mask, square, iterations=3), square, iterations=3)
            for mask in masks[:, 0].byte().cpu().numpy()
        ]
