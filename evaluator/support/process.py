"""Settings for a whole process. They must be made before NumPy is imported."""

import atexit
import gc
import os


def hurry() -> None:
    """For a command that starts, scores and ends."""
    # Nearly every object lives until the exit, so collecting garbage would only cost time.
    gc.disable()
    exit_quickly()
    use_one_blas_thread()


def exit_quickly() -> None:
    """Spares the last collection of garbage, which looks at all that was imported."""
    atexit.register(gc.freeze)


def use_one_blas_thread() -> None:
    """Our matrices are small, and idle threads spin on cores that others need."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
