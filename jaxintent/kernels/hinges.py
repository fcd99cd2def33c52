"""The cosine hinges of Kim et al. (2016), Eq. 1 to 5, and counter-fitting's descent on them.

Every term has one form, `relu(sign * (target - cos))`:

    antonyms    sign -1, target 0       relu(cos)
    synonyms    sign +1, target 1       relu(1 - cos)
    neighbours  sign +1, target cos0    relu(cos0 - cos)
    related     sign +1, target 0       relu(-cos)
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

Vectors = Float[Array, "words width"]

# A pair is active above this cost. Neighbours start exactly on their hinge, where rounding alone
# would otherwise decide.
ACTIVE_COST = 1e-6


class Pairs(NamedTuple):
    """Each unordered pair of a term once, in blocks that are gathered one at a time.

    `weight` is 1, or 0 for padding, or -1 to take a pair back out of `Classes`.
    """

    first: Int[Array, "blocks size"]
    second: Int[Array, "blocks size"]
    sign: Float[Array, "blocks size"]
    target: Float[Array, "blocks size"]
    weight: Float[Array, "blocks size"]


class Classes(NamedTuple):
    """Classes of related words too large to list as pairs, cut into blocks padded with -1.

    `tiles` has every ordered pair of blocks of one class, and that class's number.
    """

    members: Int[Array, "blocks size"]
    tiles: Int[Array, "tiles 3"]
    membership: Bool[Array, "words classes"]


def unit(vectors: Vectors) -> Vectors:
    """Each row at length 1; a row of zeros stays so."""
    return vectors * lax.rsqrt(jnp.sum(vectors * vectors, axis=-1, keepdims=True) + 1e-30)


def hinge_objective(vectors: Vectors, pairs: Pairs, classes: Classes | None = None) -> Array:
    """The sum of all pairs' costs."""
    costs, _ = pair_costs(vectors, pairs)
    listed = jnp.sum(costs * pairs.weight)
    return listed if classes is None else listed + class_totals(vectors, classes)[0]


def pair_costs(vectors: Vectors, pairs: Pairs) -> tuple[Array, Array]:
    """Each pair's cost and cosine."""
    units = unit(vectors)
    cosines = lax.map(lambda block: jnp.sum(units[block.first] * units[block.second], -1), pairs)
    return _hinge(cosines, pairs.sign, pairs.target), cosines


def class_totals(vectors: Vectors, classes: Classes) -> Float[Array, "3"]:
    """Over the classes' unordered pairs: the sum of costs, the sum of cosines, and their number."""
    units = unit(vectors)

    def totals(tile: Array) -> Array:
        _, _, cosines, counted = _tile(units, classes, tile)
        return jnp.stack([jnp.sum(counted * v) for v in (_hinge(cosines, 1, 0), cosines, 1.0)])

    return lax.map(totals, classes.tiles).sum(axis=0) / 2


def hinge_gradient(
    units: Vectors, pairs: Pairs, classes: Classes | None = None
) -> tuple[Vectors, Float[Array, " words"]]:
    """The objective's gradient at unit vectors, and each word's number of active pairs.

    d cos(u, v) / du = v - cos * u, which is v less its part along u. So each word's partners are
    summed, and that part is taken from the sum.
    """

    def add_pairs(sums: tuple, block: Pairs) -> tuple:
        pulls, counts = sums
        first, second = units[block.first], units[block.second]
        costs = _hinge(jnp.sum(first * second, axis=-1), block.sign, block.target)
        active = (costs > ACTIVE_COST) * block.weight
        slope = (-block.sign * active)[:, None]
        pulls = pulls.at[block.first].add(slope * second).at[block.second].add(slope * first)
        return (pulls, counts.at[block.first].add(active).at[block.second].add(active)), None

    def add_tile(sums: tuple, tile: Array) -> tuple:
        assert classes is not None
        rows, partners, cosines, counted = _tile(units, classes, tile)
        active = (counted & (_hinge(cosines, 1, 0) > ACTIVE_COST)).astype(units.dtype)
        pull = jnp.matmul(active, partners, precision="highest")
        return (sums[0].at[rows].add(-pull), sums[1].at[rows].add(active.sum(axis=1))), None

    sums, _ = lax.scan(add_pairs, (jnp.zeros_like(units), jnp.zeros_like(units[:, 0])), pairs)
    pulls, counts = sums if classes is None else lax.scan(add_tile, sums, classes.tiles)[0]
    return pulls - jnp.sum(pulls * units, axis=-1, keepdims=True) * units, counts


def counter_fit(
    vectors: Vectors,
    pairs: Pairs,
    classes: Classes | None = None,
    steps: int = 20,
    rate: float = 0.1,
) -> Vectors:
    """Full-batch steps on unit vectors, each word's divided by its number of active pairs."""

    def step(units: Vectors, _: None) -> tuple[Vectors, None]:
        gradient, counts = hinge_gradient(units, pairs, classes)
        return unit(units - rate * gradient / jnp.maximum(counts, 1)[:, None]), None

    return lax.scan(step, unit(vectors), length=steps)[0]


def _hinge(cosines: Array, sign: Array | float, target: Array | float) -> Array:
    return jax.nn.relu(sign * (target - cosines))


def _tile(units: Vectors, classes: Classes, tile: Array) -> tuple[Array, Array, Array, Array]:
    """A tile's rows, its columns' vectors, its cosines, and which pairs no earlier class holds."""
    rows, columns = classes.members[tile[0]], classes.members[tile[1]]
    earlier = classes.membership[rows] & (jnp.arange(classes.membership.shape[1]) < tile[2])
    shared = earlier.astype(units.dtype) @ classes.membership[columns].astype(units.dtype).T
    counted = (rows[:, None] >= 0) & (columns >= 0) & (rows[:, None] != columns) & (shared == 0)
    partners = units[columns]
    return rows, partners, jnp.matmul(units[rows], partners.T, precision="highest"), counted
