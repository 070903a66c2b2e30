"""Made-up flow histories."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.results import publish, train_model


def panel_of(matrices, years=None):
    """From dense (years, m, m) counts."""
    matrices = np.array(matrices, float)
    size = matrices.shape[1]
    regions = pd.DataFrame({"region_id": [f"R{k:03}" for k in range(size)], "latitude": np.nan, "longitude": np.nan})
    years = years or range(2000, 2000 + len(matrices))
    sparse = {year: csr_array(x * (1 - np.eye(size))) for year, x in zip(years, matrices, strict=True)}
    return Panel.from_history(FlowHistory(regions, sparse))


def gravity(seed=0, regions=12, years=10, scale=5.0, growth=1.03):
    """Poisson counts around smoothly growing means."""
    rng = np.random.default_rng(seed)
    size = rng.lognormal(0, 1, regions)
    means = scale * np.outer(size, size) * rng.lognormal(0, 0.5, (regions, regions)) * (1 - np.eye(regions))
    return rng.poisson(means * growth ** np.arange(years)[:, None, None]).astype(float)


def square(panel, values):
    matrix = np.zeros((panel.size, panel.size))
    matrix[panel.origin, panel.destination] = values
    return matrix


def run_all(panel, settings):
    """What the assets do: each model's files, and the published result."""
    files = {name: train_model(name, panel, settings, 0).model for name in ("naive", "pooled", "cnn_rnn")}
    return files, publish(panel, files, settings)
