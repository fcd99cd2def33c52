"""Arrays on several devices, and the precision of their products."""

import os
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxintent.errors import InputError

# Unless told, a GPU multiplies float32 as TF32 and a TPU as bfloat16.
PRECISIONS = {"float32": "highest", "bfloat16": "BF16_BF16_F32"}


def matmul_precision(precision: str) -> AbstractContextManager[Any]:
    """Sets the precision of matrix products in this thread. Weights and sums stay float32."""
    if precision not in PRECISIONS:
        raise InputError(f"precision must be float32 or bfloat16, not {precision!r}")
    # A CPU multiplies in float32 anyway, and "highest" takes a path that is slow for few rows.
    native = precision == "float32" and jax.default_backend() == "cpu"
    return jax.default_matmul_precision("default" if native else PRECISIONS[precision])


def sharding(axis: int | None, all_hosts: bool = False) -> NamedSharding:
    """One axis split among the devices or, with None, a copy on each."""
    mesh = Mesh(np.array(jax.devices() if all_hosts else jax.local_devices()), "devices")
    axes = [] if axis is None else [*[None] * axis, "devices"]
    return NamedSharding(mesh, PartitionSpec(*axes))


def shard(tree: Any, axis: int | None = None, all_hosts: bool = False) -> Any:
    """Shards along `axis`, or else replicates. With `all_hosts`, every process gives the same."""
    if (jax.device_count() if all_hosts else jax.local_device_count()) == 1:
        return jax.device_put(tree)
    target = sharding(axis, all_hosts)

    def put(leaf: Any) -> jax.Array:
        if isinstance(leaf, jax.Array) and leaf.sharding == target:
            return leaf
        array = np.asarray(leaf)
        return jax.make_array_from_callback(array.shape, target, array.__getitem__)

    return jax.tree.map(put, tree)


def join_hosts(coordinator: str, processes: int | None, process_id: int | None) -> None:
    """Joins a multi-host job with all of this host's devices. Call it before any other use of JAX.

    Under Slurm and on TPU pods, `processes` and `process_id` may be None.
    """
    # Given None, JAX reads the variable, or else takes one GPU under Slurm. Given [], it takes all.
    devices: list[int] | None = None if os.environ.get("JAX_LOCAL_DEVICE_IDS") else []
    try:
        jax.distributed.initialize(
            coordinator, processes, process_id, devices, coordinator_bind_address=coordinator
        )
    except ValueError as error:
        raise InputError(f"give --processes and --process-id ({error})", coordinator) from None


def agreed(value: float) -> float:
    """Broadcasts the first process's value, so that all processes take the same decisions."""
    if jax.process_count() == 1:
        return value
    from jax.experimental.multihost_utils import broadcast_one_to_all

    return float(broadcast_one_to_all(np.array([value]).view(np.uint32)).view(np.float64)[0])
