"""Counter-fitting's job, file to file, beside a NumPy baseline.

    python -m benchmarks.enrich --vectors glove.840B.300d.txt --lexicons COUNTER_FITTING

The baseline searches for neighbours in blocks with BLAS, each pair of blocks once, and takes its
steps pair by pair, as counter-fitting's own program does. It borrows our readers and writer, and
its time leaves out start-up. Ours is the whole `jaxintent enrich` process.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.timing import machine, take_turns, whole_process
from jaxintent.evaluation.similarity import similarity_score
from jaxintent.io.lexicons import read_lexicon
from jaxintent.io.lexicons.word_lists import read_similarities, read_word_list
from jaxintent.io.vectors import read_vectors, write_vectors
from jaxintent.kernels.hinges import ACTIVE_COST
from jaxintent.text.vectors import WordVectors, unit_rows
from jaxintent.word_vectors.constraints import constraints_of
from jaxintent.word_vectors.enrichment import (
    RATE,
    STEPS,
    THRESHOLD,
    Problem,
    build_problem,
    descend,
)

VECTORS = flags.DEFINE_string("vectors", None, "GloVe 840B as text.", required=True)
LEXICONS = flags.DEFINE_string("lexicons", None, "Counter-fitting's files.", required=True)


def blockwise_search(units: np.ndarray, size: int = 512) -> tuple[np.ndarray, np.ndarray]:
    found, cosines = [], []
    for first in range(0, len(units), size):
        block = units[first : first + size] @ units[first:].T
        rows, columns = np.divmod(np.flatnonzero(block >= THRESHOLD), block.shape[1])
        found.append(np.column_stack([rows, columns])[rows < columns] + first)
        cosines.append(block[rows, columns][rows < columns])
    return np.concatenate(found), np.concatenate(cosines)


def per_pair_steps(units: np.ndarray, problem: Problem) -> np.ndarray:
    pairs = list(zip(*(np.ravel(field).tolist() for field in problem.pairs), strict=True))
    for _ in range(STEPS):
        gradient, counts = np.zeros_like(units), [0] * len(units)
        for first, second, sign, target, weight in pairs:
            u, v = units[first], units[second]
            cosine = float(u @ v)
            if weight and sign * (target - cosine) > ACTIVE_COST:
                gradient[first] -= sign * (v - cosine * u)
                gradient[second] -= sign * (u - cosine * v)
                counts[first] += 1
                counts[second] += 1
        units = unit_rows(units - RATE * gradient / np.maximum(counts, 1, dtype="f")[:, None])
    return units


def main(_: list[str]) -> None:
    folder = Path(LEXICONS.value)
    vocabulary, synonyms = folder / "vocabulary.txt", folder / "ppdb_synonyms.txt"
    antonyms = [folder / "ppdb_antonyms.txt", folder / "wordnet_antonyms.txt"]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "ours.txt"
        command = [sys.executable, "-m", "jaxintent", "enrich", VECTORS.value, f"--out={out}"]
        command += [f"--vocabulary={vocabulary}", f"--synonyms={synonyms}"]
        command += [f"--antonyms={path}" for path in antonyms]
        ours = whole_process(command)

        started = time.perf_counter()
        read = read_vectors(VECTORS.value, set(read_word_list(vocabulary)))
        units, lexicon = (
            unit_rows(read.vectors),
            read_lexicon(synonyms=[synonyms], antonyms=antonyms),
        )
        problem = build_problem(constraints_of(lexicon, read), *blockwise_search(units))
        start, stepping = units[problem.rows], time.perf_counter()
        units[problem.rows] = per_pair_steps(start, problem)
        slow_steps = time.perf_counter() - stepping
        write_vectors(baseline := WordVectors(read.words, units), Path(scratch) / "baseline.txt")
        theirs = time.perf_counter() - started
        enriched = read_vectors(out)

    steps = take_turns({"ours": partial(descend, start, problem, STEPS, RATE)}, 5)["ours"]
    judgements = read_similarities(folder / "SimLex-999.txt")
    scores = [similarity_score(vectors, judgements)[0] for vectors in (read, enriched, baseline)]
    print(machine("numpy"))
    print(f"file to file: {ours} against {theirs:.1f} s: {theirs / ours.seconds:.1f}x")
    print(f"the steps: {steps:.2f} s against {slow_steps:.1f} s: {slow_steps / steps:.1f}x")
    print("SimLex-999: {:.3f} before, {:.3f} ours, {:.3f} the baseline's".format(*scores))


if __name__ == "__main__":
    app.run(main)
