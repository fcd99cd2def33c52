"""Pure functions that work under `jit`, `grad` and `vmap`.

Sequence kernels take sentences packed end to end in lanes. Arrays are `[steps, lanes, ...]`, and
`segments[t, r]` is the number of the sentence at that place, or -1 for padding. An ordinary padded
batch is the case of one sentence a lane: see `padded_segments`.
"""

from jaxintent.kernels.crf import crf_log_likelihood, crf_marginals, log_partition, viterbi
from jaxintent.kernels.dropout import dropout
from jaxintent.kernels.hinges import Classes, Pairs, counter_fit, hinge_gradient, hinge_objective
from jaxintent.kernels.lstm import bilstm, lstm, lstm_cell
from jaxintent.kernels.neighbours import reaching_bits
from jaxintent.kernels.pooling import end_pool, max_pool, mean_pool
from jaxintent.kernels.segments import padded_segments
from jaxintent.kernels.transformer import Block, layer_norm, transformer_block
from jaxintent.kernels.trie import TrieStates, extend_prefixes

__all__ = [
    "Block",
    "Classes",
    "Pairs",
    "TrieStates",
    "bilstm",
    "counter_fit",
    "crf_log_likelihood",
    "crf_marginals",
    "dropout",
    "end_pool",
    "extend_prefixes",
    "hinge_gradient",
    "hinge_objective",
    "layer_norm",
    "log_partition",
    "lstm",
    "lstm_cell",
    "max_pool",
    "mean_pool",
    "padded_segments",
    "reaching_bits",
    "transformer_block",
    "viterbi",
]
