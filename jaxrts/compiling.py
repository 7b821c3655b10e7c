"""How the library compiles its outermost functions. Nothing here changes a global setting."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import jax

# Accelerators ignore both. Splitting each small operation over the cores costs a fifth of the
# speed; the library gives each core its own games instead.
OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}
# How often the library's large functions have been traced, each of which costs a compilation.
TRACES: Counter[str] = Counter()


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, tuned for one CPU core at a time. It cannot be called inside another jit."""
    return jax.jit(function, compiler_options=OPTIONS, **options)
