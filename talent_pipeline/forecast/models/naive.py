"""The baseline that needs no training."""

from collections.abc import Sequence

import numpy as np

from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.panel import Panel


class Naive(Forecaster):
    """Same as last year: X[t + h] = X[t]."""

    name = "naive"

    def predict(self, panel: Panel, years: Sequence[int]) -> np.ndarray:
        return np.tile(panel.flows[-1], (len(years), 1))
