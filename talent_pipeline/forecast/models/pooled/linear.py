"""A log-linear correction of a forecast, whose coefficients change smoothly with the pair's size."""

import numpy as np

from talent_pipeline.forecast.models.pooled.examples import emphasis

KNOTS = (2, 30)
LOG_RANGE = (-2, 1)


def design(signals: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The signals and an intercept, and the same again faded out above each knot."""
    plain = np.column_stack([signals, np.full(len(base), 5, np.float32)])  # large, so that the penalty spares it
    return np.hstack([plain, *(plain * (knot / (base + knot))[:, None] for knot in KNOTS)])


def fit_linear(
    signals: np.ndarray, base: np.ndarray, outcome: np.ndarray, weight: np.ndarray, penalty: float
) -> np.ndarray:
    """Ridge coefficients b of `outcome ~ base * exp(design @ b)`, by quasi-Poisson steps that discount outliers."""
    x = design(signals, base)
    weight = weight * emphasis(base)
    weight /= weight.sum()
    scaled = x * np.sqrt(weight)[:, None]
    curvature = scaled.T @ scaled + penalty * np.eye(x.shape[1])
    coefficients = np.zeros(x.shape[1], np.float32)
    for _ in range(4):
        error = outcome - base * np.exp(np.clip(x @ coefficients, *LOG_RANGE))
        trust = 1 / np.sqrt(1 + error**2 / (16 * (1 + base + 0.005 * base**2)))
        coefficients += np.linalg.solve(curvature, (weight * trust * error / base) @ x - penalty * coefficients)
    return coefficients


def apply_linear(coefficients: np.ndarray, signals: np.ndarray, base: np.ndarray) -> np.ndarray:
    """`base * exp(design @ coefficients)`, without building the design."""
    blocks = coefficients.reshape(1 + len(KNOTS), -1)
    terms = signals @ blocks[:, :-1].T + 5 * blocks[:, -1]
    logs = terms[:, 0] + sum(terms[:, k] * knot / (base + knot) for k, knot in enumerate(KNOTS, start=1))
    return base * np.exp(np.clip(logs, *LOG_RANGE))
