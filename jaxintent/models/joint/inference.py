"""The joint net's forward pass, in a few fixed shapes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxintent import kernels
from jaxintent.kernels.segments import edges
from jaxintent.nets.joint import JointNet
from jaxintent.text.corpus import padded, ranges, starts_of
from jaxintent.text.examples import MAX_CHARACTERS
from jaxintent.text.packing import fill
from jaxintent.text.tags import OUTSIDE, allowed_moves
from jaxintent.training.compiling import jit
from jaxintent.training.devices import products_in
from jaxintent.training.optimisers import Params


class Shape(NamedTuple):
    """Room in one call. Batches and blocks of words that stay empty cost no arithmetic."""

    batches: int
    steps: int
    lanes: int
    seats: int  # sentences in a batch
    words: int  # distinct ones


# The only shapes that are ever compiled.
_SHORT = Shape(1, 16, 1, 2, 16)
_SEVERAL = Shape(8, 64, 1, 16, 128)
_BULK = Shape(12, 64, 16, 192, 2048)
_LONG = Shape(8, 512, 2, 16, 1024)
_LONGEST = Shape(1, MAX_CHARACTERS + 2, 1, 20, 10_240)


class Sentences(NamedTuple):
    """`numbers` runs through all the sentences, and points into `vectors` and `features`."""

    vectors: np.ndarray
    features: np.ndarray
    numbers: np.ndarray
    lengths: np.ndarray


def infer(
    net: JointNet, params: Params, sentences: Sentences, markers: bool, slots: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's intent probabilities and, with `slots`, each word's tag and confidence.

    A sentence with no words gets even probabilities.
    """
    vectors, features, numbers, lengths = sentences
    probabilities = np.full((len(lengths), net.intents), 1 / net.intents, np.float32)
    tags, confidences = np.zeros(len(numbers), np.int32), np.zeros(len(numbers), np.float32)
    starts, waiting = starts_of(lengths), list(_groups(lengths, shortest=1 + 2 * markers))
    while waiting:
        group, shape = waiting.pop()
        members = ranges(starts[group], lengths[group])
        used = np.bincount(numbers[members]) > 0
        distinct = used.nonzero()[0]
        packing = fill(lengths[group], shape.steps, shape.lanes, shape.seats)
        if len(distinct) > shape.words or packing.batches > shape.batches:
            waiting += [(half, shape) for half in np.array_split(group, 2)]
            continue
        places = packing.places()
        laid = (
            packing.lay(places, (used.cumsum() - 1)[numbers[members]]),
            packing.segments(places),
        )
        inputs = [padded(array[distinct], shape.words) for array in (vectors, features)]
        inputs += [padded(array, shape.batches) for array in laid]
        counts = np.array([len(distinct), packing.batches], np.int32)
        intents, *tagged = map(
            np.asarray, _run(net, shape, markers, slots, params, counts, *inputs)
        )
        probabilities[group] = intents[packing.batch, packing.seat]
        if slots:
            tags[members], confidences[members] = (array.ravel()[places] for array in tagged)
    return probabilities, tags, confidences


def _groups(lengths: np.ndarray, shortest: int) -> Iterator[tuple[np.ndarray, Shape]]:
    """The sentences that share each shape."""
    classes = np.searchsorted([shortest - 1, _BULK.steps, _LONG.steps], lengths)
    total = lengths[classes == 1].sum()
    usual = _SHORT if total <= _SHORT.steps else _SEVERAL if total <= 400 else _BULK
    for index, shape in enumerate((usual, _LONG, _LONGEST), 1):
        if len(group := (classes == index).nonzero()[0]):
            yield group, shape


@partial(jit, static_argnums=(0, 1, 2, 3))
def _run(
    net: JointNet,
    shape: Shape,
    markers: bool,
    slots: bool,
    params: Params,
    counts: jax.Array,
    vectors: jax.Array,
    features: jax.Array,
    words: jax.Array,
    segments: jax.Array,
) -> tuple[jax.Array, ...]:
    def project(vectors: jax.Array, features: jax.Array) -> Any:
        return net.apply({"params": params}, vectors, features, method="project")

    def answer(words: jax.Array, segments: jax.Array) -> tuple[jax.Array, ...]:
        bound = net.bind({"params": params})
        intents, logits = bound([drive[words] for drive in drives], segments, shape.seats)
        return jax.nn.softmax(intents), *(
            _decode(bound, logits, segments, markers) if slots else ()
        )

    size = int(np.clip(shape.words // 16, 16, 256))
    blocks = [a.reshape(shape.words // size, size, a.shape[1]) for a in (vectors, features)]
    with products_in("float32"):
        projected = _map_first(project, -(-counts[0] // size), *blocks)
        drives = [drive.reshape(shape.words, -1) for drive in projected]
        return _map_first(answer, counts[1], words, segments)


def _map_first(function: Callable[..., Any], count: jax.Array, *stacks: jax.Array) -> Any:
    """`lax.map` over the first `count` rows alone; the other rows give zeros."""
    function = jax.jit(function)  # traced once

    def apply(row: Any) -> Any:
        return function(*(stack[row] for stack in stacks))

    if len(stacks[0]) == 1:
        return jax.tree.map(lambda result: result[None], apply(0))

    def store(row: jax.Array, results: Any) -> Any:
        return jax.tree.map(lambda stack, result: stack.at[row].set(result), results, apply(row))

    shapes = jax.eval_shape(apply, 0)
    zeros = jax.tree.map(lambda s: jnp.zeros((len(stacks[0]), *s.shape), s.dtype), shapes)
    return lax.fori_loop(0, count, store, zeros)


def _decode(
    net: JointNet, logits: jax.Array, segments: jax.Array, markers: bool
) -> tuple[jax.Array, jax.Array]:
    """The best valid tags, and the marginal probability of each."""
    if markers:
        in_slot = np.arange(net.tags) != OUTSIDE
        logits = jnp.where(edges(segments)[..., None] & in_slot, -jnp.inf, logits)
    moves = net.transitions(allowed_moves(net.tags))
    tags = kernels.viterbi(logits, moves, segments)
    marginals = kernels.crf_marginals(logits, moves, segments)
    return tags, jnp.minimum(jnp.take_along_axis(marginals, tags[..., None], axis=-1)[..., 0], 1)
