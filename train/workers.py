"""Spreads independent chunks of work over the local accelerators, or else over the CPU's cores."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

import jax
import numpy as np

from jaxrts.arrays import NONE, at

T = TypeVar("T")
CPU_CHUNK, ACCELERATOR_CHUNK = 80, 131_072  # simulated games side by side


def cores() -> int:
    """The CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def devices() -> list[jax.Device]:
    """A device for each worker. A lone CPU device serves one worker for each core."""
    local = jax.local_devices()
    return local * cores() if len(local) == 1 and local[0].platform == "cpu" else local


def chunk_size(games_a_row: int = 1) -> int:
    """The rows to run side by side: what stays in a CPU's cache, or what fills an accelerator."""
    return max(
        1, (CPU_CHUNK if jax.default_backend() == "cpu" else ACCELERATOR_CHUNK) // games_a_row
    )


def map_chunks(function: Callable[[Any], Any], rows: Any, games_a_row: int) -> Any:
    """`vmap`, in equal chunks of at most `chunk_size`, one after another.

    The last chunk is filled up with repeats. `lax.map` would compile `function` again for it.
    """
    count = len(jax.tree.leaves(rows)[0])
    chunks = math.ceil(count / chunk_size(games_a_row))
    if chunks == 1:
        return jax.vmap(function)(rows)
    if chunks == count:
        return jax.lax.map(function, rows)
    size = math.ceil(count / chunks)
    if chunks * size > count:
        rows = at(rows, np.minimum(np.arange(chunks * size), count - 1))
    rows = jax.tree.map(lambda leaf: leaf.reshape(chunks, size, *leaf.shape[1:]), rows)
    results = jax.lax.map(jax.vmap(function), rows)
    return jax.tree.map(lambda leaf: leaf.reshape(chunks * size, *leaf.shape[2:])[:count], results)


class Queue:
    """Hands out the numbers below `total`, once each, to any thread."""

    def __init__(self, total: int) -> None:
        self.cancelled = False
        self._next, self._total, self._lock = 0, total, threading.Lock()

    @property
    def remaining(self) -> int:
        return max(0, self._total - self._next)

    def take(self, count: int) -> np.ndarray:
        """The next `count` numbers, with NONE for those past the end."""
        with self._lock:
            numbers = np.arange(self._next, self._next + count, dtype=np.int32)
            self._next += count
        return np.where(numbers < self._total, numbers, NONE)


def run(work: Callable[[T], Any], jobs: Sequence[T], queue: Queue | None = None) -> list[Any]:
    """Calls `work` on each job in a thread of its own. A failure or Ctrl-C cancels the queue."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        futures = [pool.submit(work, job) for job in jobs]
        try:
            for future in as_completed(futures):
                future.result()
        except BaseException:
            if queue:
                queue.cancelled = True
            raise
    return [future.result() for future in futures]
