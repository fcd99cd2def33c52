"""`join_hosts` in a mock Slurm job. JAX's client is a mock too, so nothing connects."""

import os
import subprocess
import sys

import pytest

SLURM = {"JOB_ID": "7", "STEP_NODELIST": "node[1-3]", "NTASKS": "3", "PROCID": "2", "LOCALID": "0"}
JOIN = """
from unittest import mock
import jax
from jax._src import distributed
from jaxintent.runtime.devices import join_hosts
with mock.patch.object(distributed, "_jax"):
    join_hosts("localhost:7000", None, None)
state = distributed.global_state
print(state.process_id, state.num_processes, jax.config.values["jax_cuda_visible_devices"])
"""


@pytest.mark.parametrize(("chosen", "visible"), [("", "all"), ("1,2", "1,2")])
def test_a_slurm_task_gets_its_rank_and_all_of_its_hosts_gpus(chosen, visible):
    job = {f"SLURM_{name}": value for name, value in SLURM.items()}
    environment = os.environ | job | {"JAX_LOCAL_DEVICE_IDS": chosen}
    output = subprocess.check_output([sys.executable, "-c", JOIN], env=environment, text=True)
    assert output.split() == ["2", "3", visible]
