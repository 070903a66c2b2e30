"""How one year's forecast adds up: pairs to regions, and regions to the total. `Panel` describes its columns."""

from collections.abc import Sequence

import numpy as np

from talent_pipeline.forecast.panel import Panel


def margins(panel: Panel, forecast: np.ndarray) -> np.ndarray:
    """The regions' outflows and inflows, (2, regions), of a forecast or of the pairs alone."""
    pairs, new = forecast[: panel.pairs], forecast[panel.pairs : -1]
    return np.array([panel.outflow(pairs), panel.inflow(pairs)]) + (new.reshape(2, -1) if len(new) else 0)


def total(panel: Panel, forecast: np.ndarray) -> float:
    return float(forecast[: panel.pairs + panel.size].sum() + forecast[-1])


def measures(panel: Panel, forecast: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For pairs and for each region measure: its value, and the size that its error grows with."""
    (outflow, inflow), pairs = margins(panel, forecast), forecast[: panel.pairs]
    return {
        "pair": (pairs, pairs),
        "inflow": (inflow, inflow),
        "outflow": (outflow, outflow),
        "net_flow": (inflow - outflow, inflow + outflow),
    }


def reconcile(panel: Panel, forecast: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`forecast` with its margins moved to `target` by iterative proportional fitting."""
    forecast = forecast.copy()
    pairs, new = forecast[: panel.pairs], forecast[panel.pairs : -1].reshape(2, -1)
    for _ in range(4):
        for side, end in enumerate((panel.origin, panel.destination)):
            factors = target[side] / np.maximum(np.bincount(end, pairs, panel.size) + new[side], 1e-100)
            pairs *= factors[end]
            new[side] *= factors
    new[1] *= min(1, (new[0].sum() + forecast[-1]) / max(new[1].sum(), 1e-100))  # no more arrive than leave
    return forecast


def unusual_changes(years: Sequence[int], logs: np.ndarray) -> np.ndarray:
    """Each yearly change in a log total, less the usual one. 0 unless it is over 10%, and five times the median."""
    if len(logs) < 2:
        return np.zeros(0)
    changes = np.diff(logs) - np.median(np.diff(logs) / np.diff(years)) * np.diff(years)
    return np.where(np.abs(changes) > max(5 * np.median(np.abs(changes)), 0.1), changes, 0)


def usual_error(size: np.ndarray, unit: float) -> np.ndarray:
    """Of a forecast of this size: counting noise, and real change of 8% at 100 moves, or 3% at 10,000."""
    return np.sqrt(unit * size * (1 + 0.07 * np.sqrt(size / unit)))
