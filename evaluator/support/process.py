"""Settings for a whole process. They must be made before NumPy is imported."""

import atexit
import gc
import os


def hurry() -> None:
    """For a command that starts, scores and ends."""
    # Nearly every object lives until the exit, so collecting garbage would only cost time.
    gc.disable()
    atexit.register(gc.freeze)
    use_one_blas_thread()


def use_one_blas_thread() -> None:
    """Our matrices are small, and idle threads spin on cores that others need."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
