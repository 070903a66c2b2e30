"""Made-up flow histories."""

import numpy as np
import pandas as pd

from talent_pipeline.flows.matrices import NO_REGIONS
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import judge_years
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.results import publish, train_model


def frame_of(matrices, years=None):
    """The rows of `flows`, from dense (years, m, m) counts."""
    matrices = np.array(matrices, float)
    row, origin, destination = cells = np.nonzero(matrices * (1 - np.eye(matrices.shape[1])))
    names, years = np.array([f"R{k:03}" for k in range(matrices.shape[1])]), years or range(2000, 2000 + len(matrices))
    columns = {"year": np.array(years)[row], "origin": names[origin], "destination": names[destination]}
    return pd.DataFrame(columns | {"flow": matrices[cells]})


def panel_of(matrices, years=None):
    flows = frame_of(matrices, years)
    return Panel.of(flows, judge_years(flows, FlowsSettings(last_complete_year=2999)), NO_REGIONS)


def gravity(seed=0, regions=12, years=10, scale=5.0, growth=1.03):
    """Poisson counts around smoothly growing means."""
    rng = np.random.default_rng(seed)
    size = rng.lognormal(0, 1, regions)
    means = scale * np.outer(size, size) * rng.lognormal(0, 0.5, (regions, regions)) * (1 - np.eye(regions))
    return rng.poisson(means * growth ** np.arange(years)[:, None, None]).astype(float)


def square(panel, values):
    matrix = np.zeros((panel.size, panel.size))
    matrix[panel.origin, panel.destination] = values[: panel.pairs]
    return matrix


def run_all(panel, settings):
    """What the assets do: each model's files, and the published result."""
    files = {name: train_model(name, panel, settings, 0).model for name in ("naive", "pooled", "cnn_rnn")}
    return files, publish(panel, files, settings, 0)
