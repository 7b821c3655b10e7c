"""How the library compiles its outermost functions. Nothing here changes a global setting."""

from collections.abc import Callable
from typing import Any

import jax


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, with wide vectors on CPUs that have them. It cannot be called inside a jit."""
    return jax.jit(function, compiler_options={"xla_cpu_prefer_vector_width": 512}, **options)
