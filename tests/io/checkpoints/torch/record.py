"""Has PyTorch write the files here, for `test_state_dicts.py` and `test_infersent.py`.

It ran once, with PyTorch 2.16.0: python tests/io/checkpoints/torch/record.py
"""

from pathlib import Path

import numpy as np
import torch

HERE = Path(__file__).parent
torch.manual_seed(0)
lstm, table = torch.nn.LSTM(6, 4, bidirectional=True), torch.randn(8, 6)
grid = torch.arange(12.0).reshape(3, 4)
views = {"grid": grid, "transposed": grid.T, "part": grid[1:, ::2], "scalar": grid[2, 3]}
views |= {name: grid.to(getattr(torch, name)) for name in ("half", "bfloat16", "double", "long")}
views |= {"parameter": torch.nn.Parameter(grid), "epoch": 3}

for name, content in {
    "infersent.legacy": lstm.state_dict(prefix="enc_lstm."),
    "nli_net.zip": lstm.state_dict(prefix="encoder.enc_lstm."),
    "views.legacy": views,
    "views.zip": views,
    "module.legacy": lstm,
    "two_layers.legacy": torch.nn.LSTM(1, 1, 2).state_dict(prefix="enc_lstm."),
}.items():
    torch.save(content, HERE / f"{name}.pkl", _use_new_zipfile_serialization="zip" in name)

# The rows of `table` are <s>, </s> and a to f. The texts are "a", "a b c d e f", "f f a" and "a b".
sentences = [2], [2, 3, 4, 5, 6, 7], [7, 7, 2], [2, 3]
pooled = torch.stack([lstm(table[[0, *rows, 1]])[0].amax(0) for rows in sentences])
np.savez(HERE / "expected.npz", table=table.numpy(), pooled=pooled.detach().numpy())
