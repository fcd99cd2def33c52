"""Shape bucketing: inputs are rounded up to a few sizes, since each size is compiled apart."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np


def buckets(lengths: np.ndarray, limits: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
    """Groups rows by the first of the ascending `limits` that holds them, with its index."""
    indices = np.searchsorted(limits, lengths)
    for index in np.bincount(indices).nonzero()[0].tolist():
        yield index, (indices == index).nonzero()[0]


def bucket_size(needed: float, sizes: Sequence[int]) -> int:
    """The first of the ascending `sizes` that is enough, or else the largest."""
    return next((size for size in sizes if size >= needed), sizes[-1])


def split_to_fit[Result](
    rows: np.ndarray, attempt: Callable[[np.ndarray], Result | None]
) -> Iterator[tuple[np.ndarray, Result]]:
    """Halves `rows` until `attempt` gives a result for each part. None means too many rows."""
    if (result := attempt(rows)) is not None:
        yield rows, result
    else:
        for half in np.array_split(rows, 2):
            yield from split_to_fit(half, attempt)


def rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
