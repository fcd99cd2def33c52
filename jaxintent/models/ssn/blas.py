"""NumPy's products between JAX's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_turn = threading.Lock()
_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads spin long after a product, and would take a core from the encoder."""
    with _turn, _libraries().limit(limits=1, user_api="blas"):
        yield
