"""Gradient-boosted trees. LightGBM is imported nowhere else."""

from collections.abc import Mapping

import numpy as np
from lightgbm import Booster, Dataset, train

REPEATABLE = {"deterministic": True, "force_col_wise": True, "verbosity": -1}


def boost(
    x: np.ndarray,
    y: np.ndarray,
    parameters: Mapping[str, object],
    rounds: int,
    seed: int,
    weight: np.ndarray | None = None,
) -> Booster:
    """`parameters` are LightGBM's own. The same seed gives the same trees."""
    return train({**REPEATABLE, **parameters, "seed": seed}, Dataset(x, y, weight=weight), rounds)
