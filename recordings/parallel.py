"""Reading ahead on threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice


def run_ahead[Result](
    jobs: Iterable[Callable[[], Result]], count: int, threads: int
) -> Iterator[Result]:
    """The jobs' results in order. The next `count` are made while the caller works on one."""
    with ThreadPoolExecutor(threads) as pool:
        started = (pool.submit(job) for job in jobs)
        coming = list(islice(started, count))
        while coming:
            coming += islice(started, 1)
            yield coming.pop(0).result()
