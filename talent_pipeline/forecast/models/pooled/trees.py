"""Boosted trees that correct the untrained forecast, with a Poisson loss."""

import numpy as np

from talent_pipeline.forecast.models.pooled.examples import Examples, emphasis
from talent_pipeline.modelling.trees import Booster, boost

ROUNDS = 80
MAX_FACTOR = 4  # uncapped Poisson boosting can overflow after a shock
PARAMETERS = {
    "objective": "poisson",
    "poisson_max_delta_step": 0.1,
    "learning_rate": 0.1,
    "max_delta_step": 1,
    "num_leaves": 15,
    "min_data_in_leaf": 50,
    "lambda_l2": 100,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "bin_construct_sample_cnt": 10_000,
}


def fit_trees(signals: np.ndarray, data: Examples, seed: int) -> Booster:
    base = data.features.base
    factor = np.maximum(data.outcome / base, 1e-6)  # LightGBM refuses labels that are all zero
    return boost(signals, factor, PARAMETERS, ROUNDS, seed, data.weight * emphasis(base))


def apply_trees(trees: Booster, signals: np.ndarray, base: np.ndarray) -> np.ndarray:
    return base * np.minimum(np.asarray(trees.predict(signals)), MAX_FACTOR).astype(np.float32)
