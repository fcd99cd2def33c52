"""Exact searches for close words, in tiles."""

from collections import deque
from itertools import combinations_with_replacement

import jax
import numpy as np

from jaxintent.errors import InputError
from jaxintent.kernels.neighbours import reaching_bits
from jaxintent.progress import progress_bar
from jaxintent.runtime.compiling import jit
from jaxintent.text.vectors import WordVectors, unit_rows

MAX_PAIRS = 20_000_000
_TILE = 1024
_ROUNDING = 1e-4  # more than float32 can lose in a bound
_reaching_bits = jit(reaching_bits)


def neighbour_pairs(
    units: np.ndarray, threshold: float, progress: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of rows i < j whose cosine is `threshold` or more, as [pairs, 2]; and the cosines.

    Tiles are screened on short vectors whose products bound the cosines from above, and whatever
    passes is checked in full.
    """
    bounds = _bounding_vectors(units, threshold)
    padded = np.pad(bounds, [(0, -len(bounds) % _TILE), (0, 0)])
    blocks = jax.device_put(list(padded.reshape(-1, _TILE, bounds.shape[1])))
    tiles = list(combinations_with_replacement(range(len(blocks)), 2))
    found, count = [], 0
    running: deque = deque()
    with progress_bar("Finding neighbours", len(tiles), progress) as update:
        for tile in tiles:
            bits = _reaching_bits(blocks[tile[0]], blocks[tile[1]], threshold - _ROUNDING)
            running.append((tile, bits))
            while running and (len(running) > 8 or tile == tiles[-1]):
                found.append(_checked(units, threshold, *running.popleft()))
                count += len(found[-1][0])
                update(advance=1)
            if count > MAX_PAIRS:
                raise InputError(
                    f"over {MAX_PAIRS:,} pairs of words have a cosine of {threshold} or more; "
                    "raise the neighbour threshold or give a smaller vocabulary"
                )
    pairs, cosines = zip(*found, strict=True)
    return np.concatenate(pairs), np.concatenate(cosines)


def nearest(vectors: WordVectors, word: str, count: int = 10) -> list[tuple[str, float]]:
    """The words closest to `word`, with their cosines."""
    (row,) = vectors.rows([word], or_lower=True)
    if row < 0:
        raise InputError(f"there is no vector for {word!r}")
    units = unit_rows(vectors.vectors)
    cosines = units @ units[row]
    order = [other for other in np.argsort(-cosines)[: count + 1] if other != row]
    return [(vectors.words[other], float(cosines[other])) for other in order[:count]]


def _bounding_vectors(units: np.ndarray, threshold: float) -> np.ndarray:
    """Leading principal components, and the length of the rest.

    By Cauchy-Schwarz, u . v <= head(u) . head(v) + |rest(u)| |rest(v)|. The head is the shortest
    that lets few false pairs through in a sample, so its length changes the speed alone.
    """
    if len(units) <= 8 * _TILE:
        return units
    sample = units[:: len(units) // (2 * _TILE)]
    axes = np.linalg.eigh(sample.T.astype(float) @ sample)[1][:, ::-1].astype(np.float32)

    def shortened(rows: np.ndarray, width: int) -> np.ndarray:
        head = rows @ axes[:, : width - 1]
        rest = np.sqrt(np.maximum(1 + 1e-5 - np.einsum("nd,nd->n", head, head), 0))
        return np.column_stack([head, rest])

    def passing(rows: np.ndarray) -> float:
        return float(np.mean(rows[::2] @ rows[1::2].T >= threshold))

    other = units[1 :: len(units) // (2 * _TILE)]
    for width in range(32, units.shape[1] - 31, 32):
        if passing(shortened(other, width)) <= passing(other) + 1e-4:
            return shortened(units, width)
    return units


def _checked(
    units: np.ndarray, threshold: float, tile: tuple[int, int], bits: jax.Array
) -> tuple[np.ndarray, np.ndarray]:
    flat = np.asarray(bits).ravel()
    entries = np.flatnonzero(flat != 0)
    which, bit = np.nonzero(flat[entries, None] >> np.arange(32, dtype=np.uint32) & 1)
    groups, columns = np.divmod(entries[which], _TILE)
    pairs = np.column_stack([32 * groups + bit, columns]) + _TILE * np.array(tile)
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) & (pairs[:, 1] < len(units))]
    parts = np.split(pairs, range(8192, len(pairs), 8192))
    cosines = np.concatenate([np.einsum("nd,nd->n", *units[part.T]) for part in parts])
    return pairs[cosines >= threshold], cosines[cosines >= threshold]
