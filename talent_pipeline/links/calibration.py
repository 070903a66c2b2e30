"""Turning scores into probabilities, and checking probabilities against what happened."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from talent_pipeline.links.scores import Pool

MAX_BANDS = 30
LINKS_PER_BAND = 15
CHECKED_BANDS = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8])


class Calibration(NamedTuple):
    """A line through the points (`scores[k]`, `probabilities[k]`), level beyond them. Without any, the identity."""

    scores: tuple[float, ...] = ()
    probabilities: tuple[float, ...] = ()

    @classmethod
    def fit(cls, held_out: Pool) -> "Calibration":
        """Isotonic regression over bands of scores with equally many links. Zero is a band of its own."""
        scored = held_out.links[held_out.links > 0]
        step = max(LINKS_PER_BAND, len(scored) // MAX_BANDS)
        floors = np.unique(np.r_[0, np.finfo(np.float32).smallest_subnormal, scored[step::step]])
        found = bands(held_out, cls(), floors)
        rates = isotonic_regression((found["links"] + 0.5) / (found["pairs"] + 1), weights=found["pairs"]).x
        return cls(tuple(found["predicted"]), tuple(rates.tolist()))

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities) if self.scores else scores


def bands(pool: Pool, calibration: Calibration, floors: np.ndarray = CHECKED_BANDS) -> pd.DataFrame:
    """Per band of calibrated scores that holds any pair: its pairs, their mean, and the share that was linked."""
    sums = np.zeros((3, len(floors)))
    for tally in pool.tallies:
        for scores, ties, linked in (
            (tally.links, np.ones(len(tally.links)), 1),
            (np.zeros(1), np.array([tally.zeros]), 0),
            (tally.others, tally.ties, 0),
        ):
            values = calibration.apply(scores)  # still sorted, so each band is a slice
            edges = [*np.searchsorted(values, floors.astype(values.dtype)), len(values)]
            for band, part in enumerate(map(slice, edges, edges[1:])):
                count = ties[part].sum()
                sums[:, band] += count, linked * count, values[part] @ ties[part]
    found = pd.DataFrame({"lower": floors, "pairs": sums[0], "links": sums[1], "predicted": sums[2]})
    found = found[found["pairs"] > 0]
    return found.assign(predicted=found["predicted"] / found["pairs"], observed=found["links"] / found["pairs"])
