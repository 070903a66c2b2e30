"""How far a forecast was off."""

import numpy as np
from sklearn.metrics import mean_absolute_error, mean_poisson_deviance, root_mean_squared_error

from talent_pipeline.forecast.hierarchy import margins, total
from talent_pipeline.forecast.panel import Panel

FLOOR = 0.01  # of the year before's mean cell, added to each forecast: one of zero would have an infinite deviance


def all_cells(panel: Panel, year: int) -> tuple[np.ndarray, int]:
    """The regions that had a flow in or before `year`, and the number of off-diagonal cells between them."""
    known = margins(panel, panel.flows[: panel.years.index(year) + 1].sum(axis=0)).sum(axis=0) > 0
    return known, int(known.sum() * (known.sum() - 1))


def score(panel: Panel, year: int, forecast: np.ndarray) -> dict[str, float]:
    """The paper's four errors, and the others of `forecast_scores`."""
    row, (known, cells) = panel.years.index(year), all_cells(panel, year)
    actual, pairs = panel.flows[row], forecast[: panel.pairs]
    moved, filled = actual > 0, (actual > 0) | (pairs > 0)
    (true_out, true_in), (outflow, inflow) = (margins(panel, each)[:, known] for each in (actual, forecast))

    # One more entry stands for all the cells that are zero in both. Moves along new pairs are spread evenly.
    truth, mean = np.append(actual[filled], 0), np.append(pairs[filled], 0)
    weights = np.append(np.ones(filled.sum()), cells - filled.sum())
    new = max(total(panel, forecast) - pairs.sum(), 0) / max(weights[mean == 0].sum(), 1)
    rates = np.where(mean > 0, mean, new) + FLOOR * panel.flows[row - 1].sum() / cells
    return {
        "rmse": root_mean_squared_error(truth, mean, sample_weight=weights),
        "mae": mean_absolute_error(truth, mean, sample_weight=weights),
        "rmse_nonzero": root_mean_squared_error(actual[moved], pairs[moved]),
        "mae_nonzero": mean_absolute_error(actual[moved], pairs[moved]),
        "common_part": 2 * np.minimum(truth, mean).sum() / (truth.sum() + total(panel, forecast)),
        "net_flow_mae": mean_absolute_error(true_in - true_out, inflow - outflow),
        "inflow_rmse": root_mean_squared_error(true_in, inflow),
        "outflow_rmse": root_mean_squared_error(true_out, outflow),
        "deviance": mean_poisson_deviance(truth, rates, sample_weight=weights),
        "total_error": total(panel, forecast) / truth.sum() - 1,
    }
