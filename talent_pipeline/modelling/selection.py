"""Choosing among models by their losses on data that none of them saw."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike


def choose(
    losses: Mapping[str, ArrayLike], favoured: Mapping[str, float] | None = None, groups: np.ndarray | None = None
) -> str:
    """The model with the least mean loss; of equals, or where no loss is known, the first.

    Each model has one loss, or one for each observation. The lowest of many close losses is mostly luck. So each of
    `favoured` in turn takes over unless the winner so far beats it by that many standard errors. Observations in one
    of `groups`, such as a person's rows, count as one.
    """
    known = {name: np.atleast_1d(np.asarray(loss, float)) for name, loss in losses.items()}
    winner = min(known, key=lambda name: np.nan_to_num(round(known[name].mean(), 9), nan=np.inf))
    for rival, errors in (favoured or {}).items():
        if rival in known and not beats(known[winner], known[rival], errors, groups):
            winner = rival
    return winner


def beats(loss: np.ndarray, rival: np.ndarray, errors: float, groups: np.ndarray | None = None) -> bool:
    """Whether the gain over `rival` exceeds so many standard errors."""
    gains = rival - loss
    if groups is not None:
        gains = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    return bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))
