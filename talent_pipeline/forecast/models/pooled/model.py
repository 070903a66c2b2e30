"""The pooled forecaster: the total's growth times each pair's share, which three learners predict together."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from talent_pipeline.errors import CannotRun
from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.models.pooled.examples import examples, latest
from talent_pipeline.forecast.models.pooled.features import Features
from talent_pipeline.forecast.models.pooled.linear import apply_linear, fit_linear
from talent_pipeline.forecast.models.pooled.margins import reconciling_factors
from talent_pipeline.forecast.models.pooled.mixture import apply_mixture, fit_mixture
from talent_pipeline.forecast.models.pooled.total import growth, large_pair_factors, levels
from talent_pipeline.forecast.models.pooled.trees import apply_trees, fit_trees
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.settings import MAX_HORIZON

SHARES = (0.4, 0.35, 0.25)  # of the mixture networks, the trees and the linear model
PENALTY = 0.05
ANCHOR = 0.2
PAIRS_AT_ONCE = 8_192


class Pooled(Forecaster):
    """One set of weights for all pairs, so each learns from the others and any regions can be forecast.

    The three learners predict next year's shares. A linear correction per horizon carries those further ahead.
    """

    name = "pooled"

    def __init__(self, seed: int = 0, horizon: int = MAX_HORIZON) -> None:
        self.seed, self.horizon = seed, horizon

    def fit(self, panel: Panel) -> Self:
        if len(panel.years) < 2:
            raise CannotRun("needs 2 complete years to learn from, and has 1")
        data = examples(panel, 1, self.seed)
        raw, base = data.features.signals, data.features.base
        weight = data.weight * base / (data.weight @ base)
        self.centre = weight @ raw
        spread = np.sqrt(weight @ (raw - self.centre) ** 2)
        self.scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.01), 0).astype(np.float32)
        signals = self.standardised(data.features)
        self.mixture = fit_mixture(signals, data, self.seed)
        self.trees = fit_trees(signals, data, self.seed)
        penalty = PENALTY + signals.shape[1] / len(signals) * 10  # few examples call for more
        self.linear = [fit_linear(signals, base, data.outcome, data.weight, penalty)]
        further = range(2, min(self.horizon, len(panel.years) - 1) + 1)
        fitted = self.next_year(data.features, signals) if further else base
        for steps in further:
            later = examples(panel, steps, self.seed)
            rows = len(later.outcome)  # the same examples, less those of the newest years
            self.linear.append(fit_linear(signals[:rows], fitted[:rows], later.outcome, later.weight, 3 * penalty))
        return self

    def predict(self, panel: Panel, years: Sequence[int]) -> np.ndarray:
        features = latest(panel, self.seed)
        shares = np.empty((len(self.linear), len(features.columns)))
        for start in range(0, shares.shape[1], PAIRS_AT_ONCE):
            rows = slice(start, start + PAIRS_AT_ONCE)
            signals = self.standardised(features[rows])
            first = self.next_year(features[rows], signals)
            shares[:, rows] = [first, *(apply_linear(later, signals, first) for later in self.linear[1:])]
        flows = panel.embed(shares * panel.unit, features.columns)
        flows *= reconciling_factors(panel, flows[0]) ** (1 / np.arange(1, len(flows) + 1)[:, None])
        steps = [min(panel.steps(year), len(flows)) - 1 for year in years]
        totals = growth(panel.years, levels(panel), [panel.years[-1] + panel.interval, *years])
        return flows[steps] * totals[1:, None] * large_pair_factors(panel, flows[0] * totals[0])

    def standardised(self, features: Features) -> np.ndarray:
        return np.clip((features.signals - self.centre) * self.scale, -4, 4)

    def next_year(self, features: Features, signals: np.ndarray) -> np.ndarray:
        base = features.base
        members = (
            apply_mixture(self.mixture, signals, features.guesses),
            apply_trees(self.trees, signals, base),
            apply_linear(self.linear[0], signals, base),
        )
        learned = np.array(SHARES, np.float32) @ np.array(members)
        # Large pairs are few, so their trends are the least certain thing learned. Their last year is well measured.
        return learned + ANCHOR * learned / (learned + 30) * (features.guess("last") - learned)
