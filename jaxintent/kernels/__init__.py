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

__all__ = [
    "Classes",
    "Pairs",
    "bilstm",
    "counter_fit",
    "crf_log_likelihood",
    "crf_marginals",
    "dropout",
    "end_pool",
    "hinge_gradient",
    "hinge_objective",
    "log_partition",
    "lstm",
    "lstm_cell",
    "max_pool",
    "mean_pool",
    "padded_segments",
    "reaching_bits",
    "viterbi",
]
