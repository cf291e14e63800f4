"""Settings for a command that starts, scores and ends."""

import atexit
import gc
import os


def hurry() -> None:
    """Call it before NumPy is imported."""
    # Nearly every object lives until the exit, so collecting garbage would only cost time.
    gc.disable()
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more would only spin
