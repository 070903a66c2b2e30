"""The CNN-RNN as the paper writes it: dense matrices in, m² cells out. The reference for speed and for equality."""

import numpy as np
import torch
from torch import nn

from talent_pipeline.forecast.panel import Panel


class LiteralNetwork(nn.Module):
    def __init__(self, regions: int, lags: int = 5, kernels: int = 3, units: int = 16, width: int = 512) -> None:
        super().__init__()
        self.lags = lags
        self.rows = nn.Conv2d(1, kernels, (1, regions))
        self.columns = nn.Conv2d(1, kernels, (regions, 1))
        self.pool = nn.MaxPool1d(2, ceil_mode=True)
        self.gru = nn.GRU(2 * kernels * ((regions + 1) // 2), units, batch_first=True)
        self.hidden = nn.Linear(lags * units, width)
        self.output = nn.utils.skip_init(nn.Linear, width, regions**2)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, matrices: torch.Tensor) -> torch.Tensor:
        """(years, m, m) to one flattened matrix for each run of `lags` years."""
        maps = [self.pool(torch.sigmoid(layer(matrices[:, None])).flatten(2)) for layer in (self.rows, self.columns)]
        years = torch.cat(maps, dim=1).flatten(1) - 0.5
        runs = torch.stack([years[start : start + self.lags] for start in range(len(years) - self.lags + 1)])
        return self.output(torch.sigmoid(self.hidden(self.gru(runs)[0].flatten(1))))


def dense(panel: Panel, values: np.ndarray, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """(years, pairs) as (years, m, m)."""
    matrices = torch.zeros(len(values), panel.size, panel.size, dtype=dtype)
    matrices[:, panel.origin, panel.destination] = torch.tensor(values, dtype=dtype)
    return matrices
