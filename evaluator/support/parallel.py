"""Work side by side. Kernels release the GIL, so threads suffice."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 4  # reading holds the GIL, so more would only add memory


def on_threads[Item, Result](
    work: Callable[[Item], Result], items: list[Item], most: int = MAX_THREADS
) -> list[Result]:
    threads = min(len(items), most, MAX_THREADS)
    if threads < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))
