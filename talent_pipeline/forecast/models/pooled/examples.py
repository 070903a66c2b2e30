"""The training set: pairs as they were in past years, and what followed."""

from dataclasses import dataclass

import numpy as np

from talent_pipeline.forecast.models.pooled.features import Features, describe
from talent_pipeline.forecast.models.pooled.total import levels
from talent_pipeline.forecast.panel import Panel

TRAINING_YEARS = 12  # with features.LOOKBACK, this must fit in panel.WINDOW
PAIRS_PER_YEAR = 5_000
YEARLY_DECAY = 0.9


@dataclass(frozen=True)
class Examples:
    """`outcome` is in the features' terms: the later year's flow, had the total not changed."""

    features: Features
    outcome: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Sample:
    features: Features
    chance: np.ndarray  # of each pair to be drawn
    unit: float


def latest(panel: Panel, seed: int) -> Features:
    """The features of the panel's last year. A sample of them is kept, so that a backtest describes each year once."""
    features = describe(panel)
    size = (features.guess("fast") + 0.1) ** 0.7
    chance = np.minimum(1, size / size.sum() * PAIRS_PER_YEAR) if len(size) > PAIRS_PER_YEAR else np.ones(len(size))
    drawn = np.random.default_rng([seed, panel.years[-1]]).random(len(size)) < chance
    panel.memo[seed, panel.years[-1]] = Sample(features[drawn], chance[drawn], panel.unit)
    return features


def examples(panel: Panel, steps: int, seed: int) -> Examples:
    """Examples `steps` years ahead. Large pairs are all there; small ones are sampled, and weighted up."""
    totals = levels(panel)
    last = len(panel.years) - 1 - steps
    parts, outcomes, weights = [], [], []
    for row in range(max(0, len(panel.years) - 1 - TRAINING_YEARS), last + 1):
        if (seed, panel.years[row]) not in panel.memo:
            latest(panel.until(panel.years[row]), seed)
        sample: Sample = panel.memo[seed, panel.years[row]]
        flows = panel.flows[row + steps, np.searchsorted(panel.columns, sample.features.columns)]
        level = np.maximum(sample.features.guess("fast"), sample.features.guess("last"))
        ceiling = 2 * level + 4 * np.sqrt(level) + 5  # past this a flow is a shock, which nothing here foretells
        parts.append(sample.features)
        outcomes.append(np.minimum(flows * totals[row] / totals[row + steps] / sample.unit, ceiling))
        weights.append(YEARLY_DECAY ** (last - row) * (1 if row > 1 else 0.3) / sample.chance)  # early rows lack lags
    features = Features(
        *(np.concatenate([getattr(p, name) for p in parts]) for name in ("columns", "signals", "guesses"))
    )
    return Examples(features, np.concatenate(outcomes, dtype=np.float32), np.concatenate(weights, dtype=np.float32))


def emphasis(base: np.ndarray) -> np.ndarray:
    """The weight of a relative error. Poisson's is `base`; large pairs get up to 5.5 times that, as they set RMSE."""
    return base * np.sqrt((1 + base / 10) / (1 + base / 300))
