"""The middle of the hierarchy: each region's inflow and outflow."""

import numpy as np

from talent_pipeline.forecast.panel import Panel

NET_PULL = 0.6
GROSS_PULL = 0.25
HALF_TRUST = 100  # units in and out


def reconciling_factors(panel: Panel, flows: np.ndarray) -> np.ndarray:
    """Row and column factors, per pair, that move the regions' totals of `flows` part of the way to last year's.

    Shrinking each pair toward its history and its reverse is right for the pair. Summed over a region, it washes
    out the net flow, which is measured far better than any pair. The move is bounded, so a shock is not copied.
    """
    last = panel.flows[-1] * np.clip(flows.sum() / panel.flows[-1].sum(), 0.9, 1.1)
    inflow, outflow = panel.inflow(flows), panel.outflow(flows)
    gross = inflow + outflow
    trust = gross / (gross + HALF_TRUST * panel.unit)
    bound = 0.02 * gross + 2 * np.sqrt(gross * panel.unit)
    arriving, leaving = panel.inflow(last) - inflow, panel.outflow(last) - outflow
    net_move = NET_PULL * trust * np.clip(arriving - leaving, -bound, bound)
    gross_move = GROSS_PULL * trust * np.clip(arriving + leaving, -bound, bound)
    inflow = np.clip(inflow + (gross_move + net_move) / 2, inflow / 2, inflow * 2)
    outflow = np.clip(outflow + (gross_move - net_move) / 2, outflow / 2, outflow * 2)
    factors = np.ones(len(flows))
    for _ in range(3):  # iterative proportional fitting
        factors *= (outflow / np.maximum(panel.outflow(flows * factors), 1e-300))[panel.origin]
        factors *= (inflow / np.maximum(panel.inflow(flows * factors), 1e-300))[panel.destination]
    return factors
