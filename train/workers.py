"""Spreads independent chunks of work over the local accelerators, or else over the CPU's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import jax
import numpy as np

from jaxrts.arrays import NONE


def cores() -> int:
    """The CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def devices() -> list[jax.Device]:
    """A device for each worker. A lone CPU device serves one worker for each core."""
    local = jax.local_devices()
    return local * cores() if len(local) == 1 and local[0].platform == "cpu" else local


def default_batch(heavy: bool) -> int:
    """Games side by side on one worker: what fits a CPU's cache, or what fills an accelerator.

    A `heavy` game holds a search, which is a batch of its own.
    """
    if jax.default_backend() == "cpu":
        return 4 if heavy else 64
    return 1024 if heavy else 16384


class Queue:
    """Hands out the numbers below `total`, once each, to any thread."""

    def __init__(self, total: int) -> None:
        self.cancelled = False
        self._next, self._total, self._lock = 0, total, threading.Lock()

    def take(self, count: int) -> np.ndarray:
        """The next `count` numbers, with NONE for those past the end."""
        with self._lock:
            numbers = np.arange(self._next, self._next + count, dtype=np.int32)
            self._next += count
        return np.where(numbers < self._total, numbers, NONE)


def run(work: Callable[[jax.Device], None], on: Sequence[jax.Device], queue: Queue) -> None:
    """Calls `work` in a thread for each device. A failure or Ctrl-C cancels the queue."""
    with ThreadPoolExecutor(len(on)) as pool:
        try:
            for future in as_completed([pool.submit(work, device) for device in on]):
                future.result()
        finally:
            queue.cancelled = True
