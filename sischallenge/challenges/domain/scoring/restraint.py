"""What a process that reads submissions may use."""

import os
import resource
from contextlib import suppress


def restrain(megabytes: int) -> None:
    """Caps the memory of this process and of its children, and lets pages come first."""
    os.nice(5)
    cap, hard_limit = megabytes * 2**20, resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard_limit == resource.RLIM_INFINITY or cap < hard_limit:
        with suppress(ValueError):  # macOS refuses it
            resource.setrlimit(resource.RLIMIT_DATA, (cap, hard_limit))
