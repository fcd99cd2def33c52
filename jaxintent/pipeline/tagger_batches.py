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
from jaxintent.pipeline.tagger_inputs import Sentences
from jaxintent.runtime.compiling import jit
from jaxintent.runtime.devices import matmul_precision
from jaxintent.text.buckets import buckets, split_to_fit
from jaxintent.text.corpus import padded, ranges, starts_of
from jaxintent.text.examples import MAX_CHARACTERS
from jaxintent.text.packing import Packing, fill
from jaxintent.text.tags import OUTSIDE, allowed_transitions


class Shape(NamedTuple):
    """The capacity of one call. Batches and blocks of words that stay empty cost no arithmetic."""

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


def infer(
    net: JointNet, params: dict[str, Any], sentences: Sentences, markers: bool, slots: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's intent probabilities and, with `slots`, each word's tag and confidence.

    A sentence with no words gets even probabilities.
    """
    vectors, features, numbers, lengths = sentences
    probabilities = np.full((len(lengths), net.intents), 1 / net.intents, np.float32)
    tags, confidences = np.zeros(len(numbers), np.int32), np.zeros(len(numbers), np.float32)
    starts = starts_of(lengths)

    def packed(shape: Shape, group: np.ndarray) -> tuple[Packing, np.ndarray, np.ndarray] | None:
        members = ranges(starts[group], lengths[group])
        used = np.bincount(numbers[members]) > 0
        packing = fill(lengths[group], shape.steps, shape.lanes, shape.seats)
        fits = np.count_nonzero(used) <= shape.words and packing.batches <= shape.batches
        return (packing, members, used) if fits else None

    calls = (
        (shape, *part)
        for shape, rows in _shapes(lengths, shortest=1 + 2 * markers)
        for part in split_to_fit(rows, partial(packed, shape))
    )
    for shape, group, (packing, members, used) in calls:
        distinct = used.nonzero()[0]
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


def _shapes(lengths: np.ndarray, shortest: int) -> Iterator[tuple[Shape, np.ndarray]]:
    """Each shape that is needed, with its sentences. Those with no words are left out."""
    for index, rows in buckets(lengths, [shortest - 1, _BULK.steps, _LONG.steps]):
        total = lengths[rows].sum()
        usual = _SHORT if total <= _SHORT.steps else _SEVERAL if total <= 400 else _BULK
        if index:
            yield (usual, _LONG, _LONGEST)[index - 1], rows


@partial(jit, static_argnums=(0, 1, 2, 3))
def _run(
    net: JointNet,
    shape: Shape,
    markers: bool,
    slots: bool,
    params: dict[str, Any],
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
        intents, logits = bound([way[words] for way in projections], segments, shape.seats)
        return jax.nn.softmax(intents), *(
            _decode(bound, logits, segments, markers) if slots else ()
        )

    size = int(np.clip(shape.words // 16, 16, 256))
    blocks = [a.reshape(shape.words // size, size, a.shape[1]) for a in (vectors, features)]
    with matmul_precision("float32"):
        projected = _map_first(project, -(-counts[0] // size), *blocks)
        projections = [way.reshape(shape.words, -1) for way in projected]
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
    transitions = net.masked_transitions(allowed_transitions(net.tags))
    tags = kernels.viterbi(logits, transitions, segments)
    marginals = kernels.crf_marginals(logits, transitions, segments)
    return tags, jnp.minimum(jnp.take_along_axis(marginals, tags[..., None], axis=-1)[..., 0], 1)
