"""Pure functions that work under `jit`, `grad` and `vmap`.

Sequence kernels take sentences packed end to end in lanes. Arrays are `[steps, lanes, ...]`, and
`segments[t, r]` is the number of the sentence at that place, or -1 for padding. An ordinary padded
batch is the case of one sentence a lane: see `padded_segments`.
"""

from jaxintent.kernels.crf import crf_log_likelihood, crf_marginals, log_partition, viterbi
from jaxintent.kernels.dropout import dropout
from jaxintent.kernels.lstm import bilstm, lstm, lstm_cell
from jaxintent.kernels.pooling import end_pool, max_pool, mean_pool
from jaxintent.kernels.segments import padded_segments

__all__ = [
    "bilstm",
    "crf_log_likelihood",
    "crf_marginals",
    "dropout",
    "end_pool",
    "log_partition",
    "lstm",
    "lstm_cell",
    "max_pool",
    "mean_pool",
    "padded_segments",
    "viterbi",
]
