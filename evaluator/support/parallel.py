"""Work on the sequences of a file side by side. Kernels release the GIL, so threads suffice."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from evaluator.errors import InvalidInput, Problems
from evaluator.formats.contents import Contents
from evaluator.manifest import Sequence

Item = TypeVar("Item")
Result = TypeVar("Result")

BYTES_PER_THREAD = 2**20  # a thread costs more than it saves on less
MAX_THREADS = 4  # reading holds the GIL, so more would only add memory


def on_threads(
    work: Callable[[Item], Result], items: list[Item], most: int = MAX_THREADS
) -> list[Result]:
    threads = min(len(items), most, MAX_THREADS)
    if threads < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))


def map_sequences(work: Callable[[Sequence], Result], contents: Contents[Any]) -> dict[str, Result]:
    """Results by sequence id. The problems of all sequences are raised together."""

    def attempt(sequence: Sequence) -> Result | InvalidInput:
        try:
            return work(sequence)
        except InvalidInput as error:
            return error.with_traceback(None)

    sequences = contents.manifest.sequences
    outcomes = on_threads(attempt, list(sequences), contents.size // BYTES_PER_THREAD)
    results: dict[str, Result] = {}
    problems = Problems()
    for sequence, outcome in zip(sequences, outcomes, strict=True):
        if isinstance(outcome, InvalidInput):
            problems.update(outcome)
        else:
            results[sequence.id] = outcome
    problems.refuse()
    return results
