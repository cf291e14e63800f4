import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.baseline.tiny import options_for

# The hub's client overflows on a timeout of weeks, which some machines set to mean none.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 3600:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "3600"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("SIS_TEST_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Two small sequences to train on, and two to validate on. Do not change them."""
    from recordings.simulation import simulate_dataset

    folder = tmp_path_factory.mktemp("simulated")
    simulate_dataset(folder, {"train": 2, "val": 2}, 40, seed=5, size=(180, 320), animals=3)
    return folder


@pytest.fixture(scope="session")
def few_frames(tmp_path_factory):
    from recordings.simulation import simulate_dataset

    folder = tmp_path_factory.mktemp("few_frames")
    simulate_dataset(folder, {"val": 1}, 6, seed=2, size=(144, 256), animals=2)
    return folder


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory, few_frames):
    """Trains a preset on `few_frames`, once for all workers.

    The detector on frames takes longest, so every preset gets the one of modelmixsort.
    """
    from filelock import FileLock

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def of(preset):
        folder = shared / f"weights-{preset}"
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                draft = tmp_path_factory.mktemp(preset)
                if preset != "modelmixsort":
                    for file in of("modelmixsort").glob("yolo_frame.*"):
                        shutil.copy(file, draft)
                words = ["train", preset, few_frames, "--out", draft, *options_for(preset)]
                subprocess.run([sys.executable, "-m", "baseline", *words], check=True)
                draft.rename(folder)
        return folder

    return of


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """A simulated rig's folder, with the `bundle` that labelling makes of it. Do not change it."""
    from recordings.cli import main

    folder = tmp_path_factory.mktemp("rig")
    assert main(["simulate-rig", str(folder), "--small", "--frames=30", "--seed=3"]) == 0
    assert main(["label", str(folder / "config.yaml")]) == 0
    return folder
