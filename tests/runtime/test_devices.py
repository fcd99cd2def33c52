"""Replicas, several devices, several hosts, and back ends that are not here."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent import kernels
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main
from jaxintent.io.exports import read_export
from jaxintent.io.nli import LABELS, SentencePair
from jaxintent.recipes import nli
from jaxintent.runtime.devices import matmul_precision
from jaxintent.training import replicas, steps
from jaxintent.training.loop import train
from jaxintent.word_vectors.sources import open_bilstm_words

HERE = Path(__file__).parent
ISOLATED = ["unshare", "--map-root-user", "--net", "bash"]
needs_namespace = pytest.mark.skipif(
    not shutil.which("unshare")
    or subprocess.run([*ISOLATED, "-c", "ip link set lo up"]).returncode,
    reason="needs a network namespace, and iproute2",
)


def distance(params, constants, batch):
    return jnp.sum((params["w"] * constants - batch) ** 2)


TRAINER = steps.Trainer(distance, optax.adam(1.0))


def fitted(seed, epochs=2, width=3):
    rng = np.random.default_rng(seed)
    stacks = [[stack] for stack in rng.normal(size=(epochs, 70, width)).astype(np.float32)]
    start, rates = {"w": np.zeros(width, np.float32)}, optax.constant_schedule(0.01 * (1 + seed))
    *_, last = train(TRAINER, start, np.float32(1 + seed), stacks, rates)
    return jax.device_get(last.state.params["w"])


def test_each_replica_gives_what_it_gives_alone(monkeypatch):
    sizes, stacked = [], replicas._stacked_steps
    monkeypatch.setattr(
        replicas, "_stacked_steps", lambda *a: sizes.append(len(a[1])) or stacked(*a)
    )
    jobs = [
        partial(fitted, 0),
        partial(fitted, 1, 3),
        partial(fitted, 2),
        partial(fitted, 3, width=5),
    ]
    *results, failed = replicas.run_together([*jobs, lambda: 1 / 0])
    assert sizes == [4] * 4 and isinstance(failed.exception(), ZeroDivisionError)
    for job, result in zip(jobs, results, strict=True):
        np.testing.assert_allclose(result.result(), job(), atol=1e-6)


def test_no_step_moves_data_to_or_from_the_host():
    with jax.transfer_guard("disallow"):
        assert np.isfinite(fitted(0)).all()


@pytest.mark.usefixtures("quick_compiling")
def test_four_devices_agree_with_one(checkpoint, tmp_path):
    processes = [
        subprocess.Popen(
            [sys.executable, HERE / "on_four_devices.py", checkpoint, tmp_path / count],
            env=os.environ | {"JAX_NUM_CPU_DEVICES": count, "JAX_PLATFORMS": "cpu"},
        )
        for count in "14"
    ]
    assert [process.wait() for process in processes] == [0, 0]
    one, four = (dict(np.load(tmp_path / count / "results.npz")) for count in "14")
    assert (one.pop("devices"), four.pop("devices")) == (1, 4)
    for name, expected in one.items():
        np.testing.assert_allclose(four[name], expected, atol=1e-4, err_msg=name)


@needs_namespace
@pytest.mark.usefixtures("quick_compiling")
def test_two_hosts_agree_with_one(tmp_path, assistant, vector_file):
    rows = (
        {"sentence1": text, "sentence2": text[::2], "gold_label": LABELS[number % 3]}
        for number, text in enumerate(assistant.texts[:60])
    )
    (pairs := tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = f"nli {pairs} --valid {pairs} --vectors {vector_file} --hidden-size 8 --epochs 2"
    host = f"{sys.executable} -m jaxintent {options} --out {tmp_path / 'two'} --processes 2"
    host += " --coordinator 127.0.0.1:7000 --process-id"
    script = f"ip link set lo up; {host} 1 & {host} 0 && wait $!"
    subprocess.run([*ISOLATED, "-c", script], check=True, timeout=200)
    assert (
        CliRunner().invoke(main, [*options.split(), "--out", str(tmp_path / "one")]).exit_code == 0
    )
    one, two = (jax.tree.leaves(nli.best_params(tmp_path / name)) for name in ("one", "two"))
    for expected, found in zip(one, two, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@needs_namespace
@pytest.mark.usefixtures("quick_compiling")
def test_a_cluster_outlives_a_killed_worker_and_a_failed_run(tmp_path):
    command = [*ISOLATED, HERE / "on_a_cluster.sh", sys.executable, ASSISTANT_DATA, tmp_path]
    sweep = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert sweep.returncode == 1 and sweep.stderr.count("gone.txt: no such file") == 3
    assert len(list(tmp_path.glob("runs/*.json"))) == 3


def lowers(function, *arguments):
    exported = jax.export.export(jax.jit(function), platforms=["cuda", "tpu"])(*arguments)
    return exported.platforms == ("cuda", "tpu")


def test_every_kernel_lowers_for_cuda_and_tpu():
    ones, segments = partial(np.ones, dtype=np.float32), np.zeros((4, 2), np.int32)
    states, projection, weights, transitions, rows = (
        ones((4, 2, 3)),
        ones((4, 2, 12)),
        ones((3, 12)),
        ones((4, 3)),
        np.arange(2),
    )
    pairs = kernels.Pairs(segments, segments, *[ones((4, 2))] * 3)
    classes = kernels.Classes(segments, np.zeros((1, 3), np.int32), np.ones((3, 1), bool))
    dense, norm = (ones((3, 3)), ones(3)), (ones(3), ones(3))
    block = kernels.Block((ones((3, 9)), ones(9)), dense, norm, dense, dense, norm)
    calls = {
        "lstm_cell": (weights, projection[0], states[0], states[0]),
        "lstm": (weights, projection, segments),
        "bilstm": ([weights] * 2, [projection] * 2, segments),
        "extend_prefixes": (weights, weights, kernels.TrieStates(*states[:3]), *[rows] * 4),
        **dict.fromkeys(["max_pool", "mean_pool", "end_pool"], (states, segments, 2)),
        **dict.fromkeys(["viterbi", "crf_marginals"], (states, transitions, segments)),
        "log_partition": (states, transitions, segments, 2),
        "crf_log_likelihood": (states, transitions, segments, segments, 2),
        "dropout": (states, 0.5, np.uint32(1)),
        "padded_segments": (rows, 4),
        "layer_norm": (states, *norm, 1e-6),
        "transformer_block": (block, states, segments, ones((1, 1, 1)), 1e-6),
        "reaching_bits": (ones((32, 3)), transitions, 0.5),
        **dict.fromkeys(
            ["hinge_objective", "hinge_gradient", "counter_fit"], (weights, pairs, classes)
        ),
    }
    assert calls.keys() == {name for name in kernels.__all__ if name.islower()}
    for name, arguments in calls.items():

        def call(*traced, kernel=getattr(kernels, name), given=arguments):  # noqa: B008
            pairs = zip(given, traced, strict=True)
            return kernel(*(value if isinstance(value, int | float) else t for value, t in pairs))

        assert lowers(call, *arguments), name


class Lowered(Exception):
    pass


@pytest.mark.parametrize("name", ["joint", "paper", "glove", "nli"])
def test_every_training_step_lowers_alone_and_under_vmap(name, assistant, vector_file, tmp_path):
    def lower(trainer, *inputs):
        alone = lowers(partial(steps.take_steps, trainer), *inputs)
        raise Lowered(alone and lowers(partial(replicas.stacked_steps, trainer), [inputs] * 2))

    joint = jaxintent.JointClassifier(vectors=vector_file, hidden_size=8)
    pairs, words = [SentencePair(t, t, 0) for t in assistant.texts], open_bilstm_words(vector_file)
    trainings = {
        "joint": lambda: joint.fit(assistant),
        "paper": lambda: joint.set_params(preset="paper", update_vectors=True).fit(assistant),
        "glove": lambda: jaxintent.train_glove(assistant.texts),
        "nli": lambda: list(nli.train_encoder(pairs, pairs, words, tmp_path, nli.NliSettings(8))),
    }
    token = steps.STEPPER.set(lower)
    try:
        with pytest.raises(Lowered, match="True"):
            trainings[name]()
    finally:
        steps.STEPPER.reset(token)


def test_bfloat16_is_close_and_has_its_own_fingerprint(checkpoint, assistant):
    exact, quick = (
        jaxintent.SentenceEncoder(checkpoint, precision=p) for p in ("float32", "bfloat16")
    )
    gap = np.abs(exact.transform(assistant[:9]) - quick.transform(assistant[:9])).max()
    assert gap < 0.05 and exact.fingerprint() != quick.fingerprint()
    with matmul_precision("bfloat16"):  # A CPU may keep float32 all the same.
        exported = jax.export.export(jax.jit(jnp.matmul), platforms=["cuda"])(np.eye(2), np.eye(2))
    assert "bf16" in exported.mlir_module()


def test_shards_resume_and_follow_their_input(checkpoint, assistant, tmp_path):
    def embed(texts):
        (tmp_path / "a.txt").write_text("\n".join(texts))
        options = ["--out", tmp_path / "out", "--encoder", checkpoint, "--shard-size", 4]
        said = CliRunner().invoke(main, list(map(str, ["embed", tmp_path / "a.txt", *options])))
        shards = list(map(read_export, sorted((tmp_path / "out").iterdir())))
        assert [text for shard in shards for text in shard.texts] == texts
        expected = jaxintent.SentenceEncoder(checkpoint).transform(texts)
        np.testing.assert_allclose(np.vstack([s.embeddings for s in shards]), expected, atol=1e-5)
        return said.stdout

    assert "0 were there" in embed(assistant.texts[:10])
    (tmp_path / "out" / "shard-00001.npz").write_bytes(b"cut")
    assert "6 were there" in embed(assistant.texts[:10])
    assert "4 were there" in embed([*assistant.texts[:4], "another"])
