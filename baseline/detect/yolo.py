"""YOLO detectors, by ultralytics."""

import contextlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from baseline.detect.quiet_ultralytics import YOLO
from baseline.frames import Detection
from baseline.stages import Count, Detector, Positive, Share, TrainingJob
from evaluator.errors import InvalidInput, shown
from evaluator.support.arrays import Array
from recordings.files.images import write_image
from recordings.progress import progress

import torch  # isort: skip (after ultralytics, so that a missing extra is named rightly)

from baseline.networks.common import DEVICE, THREADS, half_precision

VALIDATION_IMAGES = 8  # ultralytics insists on some, but we keep the last epoch regardless


@dataclass
class Yolo(Detector):
    effort = 2

    weights: str = "yolo_frame.pt"
    confidence: Share = 0.1
    # For training. The weights remember their own network and size.
    model: str = "yolov8m"
    pretrained: bool = True  # start from ultralytics' COCO weights, which it downloads
    size: Count = 640
    epochs: Count = 100
    training_batch: Count = 16
    optimizer: Literal["auto", "AdamW", "SGD"] = "auto"
    learning_rate: Positive = 0.01
    flip_vertically: Share = 0  # the share of images

    def weights_file(self) -> str:
        return self.weights

    def load(self, weights: Path | None) -> None:
        try:
            self._network = YOLO(str(weights), task="detect")
        except Exception as error:
            raise InvalidInput(f"{weights} holds no YOLO weights ({shown(error, 200)}).") from None

    def detect(self, images: list[Array]) -> list[list[Detection]]:
        results = self._network.predict(
            [cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in images],
            conf=self.confidence,
            device=str(DEVICE),
            quantize=16 if DEVICE.type == "cuda" else 32,
            max_det=100,
            verbose=False,
        )
        torch.set_num_threads(THREADS)
        tables = (one.boxes.data.float().cpu().numpy() for one in results)
        return [[Detection(row[:4].astype(float), float(row[4])) for row in one] for one in tables]

    def train(self, job: TrainingJob, weights: Path) -> None:
        network = self._untrained(weights.parent)
        network.add_callback("on_train_start", _speed_up)
        with progress("Training", unit="epochs", total=self.epochs) as bar:

            def show(trainer: Any) -> None:
                bar.total = trainer.epochs
                bar.update(1)

            network.add_callback("on_train_epoch_end", show)
            network.train(
                data=str(self._export(job)),
                project=str(job.scratch),
                time=job.seconds and job.seconds / 3600,
                epochs=self.epochs,
                imgsz=self.size,
                batch=self.training_batch,
                nbs=64 if self.pretrained else self.training_batch,
                optimizer=self.optimizer,
                lr0=self.learning_rate,
                warmup_epochs=3 if self.pretrained else 0.5,
                warmup_bias_lr=0.1 if self.optimizer == "SGD" else 0,
                close_mosaic=0 if job.seconds else 10,
                seed=job.seed,
                device=str(DEVICE),
                # Any other kind of mixed precision makes it download a network to test that on.
                amp=DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(False) and "bf16",
                flipud=self.flip_vertically,
                save=bool(job.seconds),  # in every epoch, since the clock can end any
                val=False,
                plots=False,
            )
        shutil.copy(network.trainer.last, weights)

    def _untrained(self, downloads: Path) -> YOLO:
        source = str(Path(self.model).absolute()) if Path(self.model).is_file() else None
        try:
            with contextlib.chdir(downloads):
                return YOLO(source or self.model + (".pt" if self.pretrained else ".yaml"))
        except (OSError, NotImplementedError) as error:
            raise InvalidInput(
                f"Cannot get {self.model} ({shown(error, 200)}). Add --small to the command, which "
                "trains small networks from scratch, or name a file with --set STAGE.model=FILE.pt."
            ) from None

    def _export(self, job: TrainingJob) -> Path:
        """Writes the examples in ultralytics' layout, at the size that it trains on."""
        root, paths = job.scratch, []
        for folder in ("images", "labels"):
            (root / folder).mkdir()
        for number, example in enumerate(job.examples):
            image = example.image(self.view)
            sides = np.array(image.shape[::-1])
            boxes = np.reshape([mask.box for mask in example.masks()], (-1, 2, 2)) / sides
            rows = np.c_[np.zeros(len(boxes)), boxes.mean(axis=1), boxes[:, 1] - boxes[:, 0]]
            np.savetxt(root / f"labels/{number}.txt", rows, "%.6g")
            paths.append(root / "images" / f"{number}.bmp")
            smaller = (sides * self.size / sides.max()).round().astype(int).tolist()
            write_image(paths[-1], cv2.resize(image, smaller))
        (root / "val.txt").write_text("\n".join(map(str, paths[:VALIDATION_IMAGES])), "utf-8")
        layout = {"path": str(root), "train": "images", "val": "val.txt", "names": ["mouse"]}
        (root / "data.yaml").write_text(json.dumps(layout))
        return root / "data.yaml"


def _speed_up(trainer: Any) -> None:
    """Makes training on a CPU use every core and mixed precision, as ultralytics does not."""
    if DEVICE.type == "cpu":
        torch.set_num_threads(THREADS)
        trainer.model.loss = half_precision()(trainer.model.loss)
