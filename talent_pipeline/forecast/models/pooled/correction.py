"""What a pair's signals add to its average: the mean factor of boosted trees and of a log-linear model."""

import numpy as np

from talent_pipeline.forecast.models.pooled.examples import Examples, emphasis, trust
from talent_pipeline.forecast.models.pooled.features import Features
from talent_pipeline.modelling.trees import boost

LOG_RANGE = (-2, 1)  # so that no forecast runs away after a shock
KNOTS = (2, 30)
PENALTY = 0.2
ROUNDS = 80
TREES = {
    "objective": "poisson",
    "poisson_max_delta_step": 0.1,
    "max_delta_step": 1,
    "extra_trees": True,
    "num_leaves": 15,
    "min_data_in_leaf": 50,
    "lambda_l2": 100,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "bin_construct_sample_cnt": 10_000,
}
PAIRS_AT_ONCE = 8_192


class Correction:
    def __init__(self, data: Examples, base: np.ndarray, seed: int) -> None:
        """Learns `data.outcome / base`."""
        raw, weight = data.features.signals, data.weight * base / (data.weight @ base)
        self.centre = weight @ raw
        spread = np.sqrt(weight @ (raw - self.centre) ** 2)
        self.scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.01), 0).astype(np.float32)
        signals = self.standardised(raw)
        factor = np.maximum(data.outcome / base, 1e-6)  # LightGBM refuses labels that are all zero
        self.trees = boost(signals, factor, TREES, ROUNDS, seed, data.weight * emphasis(base))
        penalty = PENALTY + 10 * raw.shape[1] / len(raw)  # few examples call for more
        self.linear = fit_linear(design(signals, base), base, data.outcome, data.weight, penalty)

    def standardised(self, signals: np.ndarray) -> np.ndarray:
        return np.clip((signals - self.centre) * self.scale, -4, 4)

    def factors(self, features: Features, base: np.ndarray) -> np.ndarray:
        parts = []
        for start in range(0, len(base), PAIRS_AT_ONCE):
            rows = slice(start, start + PAIRS_AT_ONCE)
            signals = self.standardised(features.signals[rows])
            logs = [self.trees.predict(signals, raw_score=True), design(signals, base[rows]) @ self.linear]
            parts.append(np.exp(np.clip(np.array(logs), *LOG_RANGE)).mean(axis=0))
        return np.concatenate(parts)


def design(signals: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The signals and an intercept, and the same again faded out above each knot: effects change with size."""
    plain = np.column_stack([signals, np.full(len(base), 5, np.float32)])  # large, so that the penalty spares it
    return np.hstack([plain, *(plain * (knot / (base + knot))[:, None] for knot in KNOTS)])


def fit_linear(x: np.ndarray, base: np.ndarray, outcome: np.ndarray, weight: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge coefficients b of `outcome ~ base * exp(x @ b)`, by quasi-Poisson steps that discount outliers."""
    weight = weight * emphasis(base)
    weight /= weight.sum()
    scaled = x * np.sqrt(weight)[:, None]
    curvature = scaled.T @ scaled + penalty * np.eye(x.shape[1])
    coefficients = np.zeros(x.shape[1], np.float32)
    for _ in range(4):
        error = outcome - base * np.exp(np.clip(x @ coefficients, *LOG_RANGE))
        slope = (weight * trust(error, base) * error / base) @ x
        coefficients += np.linalg.solve(curvature, slope - penalty * coefficients)
    return coefficients
