"""All the paper's models read the last K matrices and give the next."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talent_pipeline.errors import CannotRun
from talent_pipeline.forecast.panel import Panel

LAGS = 5


def require_years(panel: Panel, lags: int) -> None:
    if len(panel.years) < lags + 2:
        raise CannotRun(f"needs {lags + 2} complete years to learn from, and has {len(panel.years)}")


def windows(values: np.ndarray, lags: int) -> np.ndarray:
    """Every run of `lags` rows, as a view of shape (runs, columns, lags), the oldest lag first."""
    return sliding_window_view(values, lags, axis=0)


def roll_forward(
    panel: Panel, years: Sequence[int], lags: int, following: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Forecasts for `years`. `following` maps the last `lags` years to the next, and is fed its own forecasts."""
    steps = [panel.steps(year) for year in years]
    rows = list(panel.flows[-lags:])
    for _ in range(max(steps)):
        rows.append(np.maximum(following(np.array(rows[-lags:])), 0))
    return np.array([rows[lags - 1 + step] for step in steps])
