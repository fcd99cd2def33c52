"""`jax.jit` with the compiler options that we have measured, set for one function at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax

# XLA uses only half the width of AVX-512 unless asked. Other processors ignore this.
jit: Callable[..., Any] = partial(jax.jit, compiler_options={"xla_cpu_prefer_vector_width": 512})
# For programs that run once, where compiling is the whole cost.
jit_once: Callable[..., Any] = partial(
    jax.jit, compiler_options={"xla_backend_optimization_level": 0}
)
