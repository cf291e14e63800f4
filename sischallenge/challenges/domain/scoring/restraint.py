"""What a process that reads submissions may use."""

import os
import resource
from contextlib import suppress
from pathlib import Path

NICENESS = 10


def restrain(megabytes: int) -> None:
    """Caps the memory of this process and of its children, and lets pages come first."""
    os.nice(NICENESS)
    if os.getsid(0) == os.getpid():  # Linux shares the cores among sessions first
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
    cap, hard_limit = megabytes * 2**20, resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard_limit == resource.RLIM_INFINITY or cap < hard_limit:
        with suppress(ValueError):  # macOS refuses it
            resource.setrlimit(resource.RLIMIT_DATA, (cap, hard_limit))
