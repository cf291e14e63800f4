import os

import pytest
from hypothesis import HealthCheck, settings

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
