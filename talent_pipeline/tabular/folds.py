"""Which rows train, tune and test: folds that keep a person together and, with periods, run forward in time."""

from dataclasses import dataclass

import numpy as np

from talent_pipeline.errors import InputError

TUNING_ROWS = 20_000
_FEWEST_PER_STAGE = 10


@dataclass(frozen=True)
class Folds:
    """A nested backtest. Every array but `order` has one entry per row of the table.

    Fold f is scored by models trained on `train(f)`. What those models are, their settings, calibration and blend,
    is chosen on `tune(g)` of each other fold g, as predicted by models trained on `train(f, g)`.
    """

    fold: np.ndarray  # each row's fold; a group has one
    groups: np.ndarray
    count: int
    order: np.ndarray  # the labelled rows, in an order that does not depend on the file's
    early: np.ndarray  # may train a model that is being tuned
    middle: np.ndarray  # may tune
    late: np.ndarray  # may test
    forward: bool

    def train(self, *without: int) -> np.ndarray:
        """Training rows when no fold (the final model), one (to test) or two (to tune) are held out."""
        allowed = (np.ones_like(self.early), self.early | self.middle, self.early)[len(without)]
        return self._rows(allowed & ~np.isin(self.fold, without))

    def tune(self, fold: int) -> np.ndarray:
        """The rows of a fold on which choices are made for the other folds."""
        return self._rows(self.middle & (self.fold == fold))[: TUNING_ROWS // self.count]

    def test(self, fold: int) -> np.ndarray:
        """The rows of a fold that are scored."""
        return self._rows(self.late & (self.fold == fold))

    def _rows(self, mask: np.ndarray) -> np.ndarray:
        return self.order[mask[self.order]]


def make_folds(
    y: np.ndarray,
    groups: np.ndarray,
    count: int,
    seed: int,
    period: np.ndarray | None = None,
    order: np.ndarray | None = None,
) -> Folds:
    """Assign the groups to the folds in turn, class by class, so that even a class of two lands in two folds.

    `y` holds classes from 0, and -1 for no label. `period` numbers the periods in time order. `order` lists the rows
    in a canonical order, so that sorting the file differently changes nothing.
    """
    order = np.arange(len(y)) if order is None else order
    order = np.random.default_rng(seed).permutation(order[y[order] >= 0])
    early = middle = late = y >= 0
    if period is not None:
        early, middle, late = _stages(y, period)

    _, stratum, sizes = np.unique((y * 4 + late * 2 + middle)[order], return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))[stratum]
    members, first, member, size = np.unique(groups[order], return_index=True, return_inverse=True, return_counts=True)
    if len(members) < 2 * count:
        raise InputError(f"{count} folds need at least {2 * count} labelled employees; the table has {len(members)}.")
    rarest = np.full(len(members), len(sizes))
    np.minimum.at(rarest, member, rarity)
    fold_of_group = np.full(groups.max() + 1, -1)
    fold_of_group[members[np.lexsort((first, -size, rarest))]] = np.arange(len(members)) % count
    return Folds(fold_of_group[groups], groups, count, order, early, middle, late, period is not None)


def _stages(y: np.ndarray, period: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last fifth of the periods tests and the fifth before it tunes; each grows until it holds every class."""
    labelled = y >= 0
    periods, index = np.unique(period[labelled], return_inverse=True)
    counts = np.zeros((len(periods), y.max() + 1), dtype=np.int64)
    np.add.at(counts, (index, y[labelled]), 1)
    enough = np.clip(counts.sum(axis=0) // 5, 1, _FEWEST_PER_STAGE)

    def start_before(end: int) -> int:
        for start in range(end - max(1, round(len(periods) / 5)), 0, -1):
            if (counts[start:end].sum(axis=0) >= enough).all() and (counts[:start].sum(axis=0) >= enough).all():
                return start
        return 0

    test = start_before(len(periods))
    if not test:
        raise InputError(
            "A backtest forward in time needs every outcome in both earlier and later periods. "
            'Add periods, or set period = "" to backtest across employees only.'
        )
    late = labelled & (period >= periods[test])
    tune = start_before(test)
    middle = labelled & ~late & (period >= periods[tune])
    return (labelled & (period < periods[tune]) if tune else middle), middle, late
