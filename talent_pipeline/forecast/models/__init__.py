"""The forecast models. Each learns from a panel, and predicts non-negative means, (years, pairs of the panel)."""

from collections.abc import Sequence

import numpy as np

from talent_pipeline.forecast.panel import Panel
from talent_pipeline.modelling.model import Model

Forecaster = Model[Panel, Sequence[int], np.ndarray]
