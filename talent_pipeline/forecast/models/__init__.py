"""The forecast models. Each learns from a panel, and predicts non-negative means, one row per year.

The columns are those of `Panel`. A model may stop after the pairs, and so expect no moves along new ones.
"""

from collections.abc import Sequence

import numpy as np

from talent_pipeline.forecast.panel import Panel
from talent_pipeline.modelling.model import Model

Forecaster = Model[Panel, Sequence[int], np.ndarray]
