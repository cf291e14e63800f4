"""ultralytics, kept from sending analytics, installing packages and fetching a font."""

import os

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
os.environ.pop("ULTRALYTICS_API_KEY", None)  # with it, training is uploaded even when offline
os.environ.setdefault("YOLO_VERBOSE", "false")
os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count()))  # or it sets that to 1

import ultralytics.data.utils
from ultralytics import YOLO
from ultralytics.utils import SETTINGS

REPORTERS = "sync", "clearml", "comet", "dvc", "mlflow", "raytune", "tensorboard", "wandb"

# For this process only: the settings' own `update` would rewrite the user's file.
dict.update(SETTINGS, dict.fromkeys(REPORTERS, False), api_key="")
vars(ultralytics.data.utils)["check_font"] = lambda *_: None

__all__ = ["YOLO"]
