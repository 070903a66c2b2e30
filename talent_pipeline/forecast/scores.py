"""How far a forecast was off."""

import numpy as np
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from talent_pipeline.forecast.panel import Panel


def score(panel: Panel, year: int, forecast: np.ndarray) -> dict[str, float]:
    """The paper's four errors, the common part of commuters and the error of net flows.

    "All cells" are the off-diagonal cells between the regions that had a flow in or before `year`.
    """
    row = panel.years.index(year)
    actual = panel.flows[row]
    seen = panel.flows[: row + 1].sum(axis=0) > 0
    regions = np.count_nonzero(panel.outflow(seen) + panel.inflow(seen))
    filled = len(actual) / (regions * (regions - 1))  # the other cells are zero, and forecast as zero
    error, moved = forecast - actual, actual > 0
    return {
        "rmse": root_mean_squared_error(actual, forecast) * filled**0.5,
        "mae": mean_absolute_error(actual, forecast) * filled,
        "rmse_nonzero": root_mean_squared_error(actual[moved], forecast[moved]),
        "mae_nonzero": mean_absolute_error(actual[moved], forecast[moved]),
        "common_part": float(2 * np.minimum(forecast, actual).sum() / (forecast.sum() + actual.sum())),
        "net_flow_mae": float(np.abs(panel.inflow(error) - panel.outflow(error)).sum() / regions),
    }
