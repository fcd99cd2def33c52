import pickle
from pathlib import Path

import numpy as np
import pytest

from jaxintent import InputError
from jaxintent.io.checkpoints.state_dicts import read_state_dict

RECORDED = Path(__file__).with_name("torch")
FILES = "views.legacy.pkl", "views.zip.pkl"


@pytest.mark.parametrize("name", FILES)
def test_views_and_dtypes_are_read_as_torch_wrote_them(name):
    grid = np.arange(12.0).reshape(3, 4)
    expected = dict.fromkeys(["grid", "half", "bfloat16", "double", "long", "parameter"], grid)
    expected |= {"transposed": grid.T, "part": grid[1:, ::2], "scalar": grid[2, 3]}
    found = read_state_dict(RECORDED / name)
    assert {k: v.astype(float).tolist() for k, v in found.items()} == {
        k: v.tolist() for k, v in expected.items()
    }


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    data = (RECORDED / name).read_bytes()
    for size in (*range(0, len(data), 97), len(data) - 4):
        (tmp_path / name).write_bytes(data[:size])
        with pytest.raises(InputError, match="not a PyTorch state dict"):
            read_state_dict(tmp_path / name)


def test_a_view_may_not_reach_outside_its_storage(tmp_path):
    data = (RECORDED / "views.legacy.pkl").read_bytes()
    (tmp_path / "wide.pkl").write_bytes(data.replace(b"K\x03K\x04\x86", b"K\x03K\x09\x86", 1))
    with pytest.raises(InputError, match="ValueError"):
        read_state_dict(tmp_path / "wide.pkl")


def test_no_code_in_the_file_is_run(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (tmp_path / "code.pkl").write_bytes(pickle.dumps(Touches()))
    with pytest.raises(InputError, match="it holds a pathlib"):
        read_state_dict(tmp_path / "code.pkl")
    assert not (tmp_path / "touched").exists()
