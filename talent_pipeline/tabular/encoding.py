"""In-fold preparation: everything that is learned from the columns before a model sees them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from talent_pipeline.tabular.features import MOST_EMPTY, MOST_LEVELS, FeatureTable

_MOST_INDICATORS = 600
_FEWEST_PER_LEVEL = 3
_CLIP = 5.0


class Encoder:
    """Learns from training rows which columns and levels to keep, what fills a blank, and the scales.

    Columns that are constant or over 70% empty are dropped. A blank number becomes the median and sets an indicator.
    A category has one indicator for each of its commonest levels, blank being a level, and one for all rarer levels.
    A column of ticks and blanks is a category, however few the ticks.
    """

    def __init__(self, features: FeatureTable, rows: np.ndarray) -> None:
        values = features.values[rows]
        blank = np.isnan(values)
        sizes = np.array([len(levels or ()) for levels in features.levels.values()])
        varies = (np.fmin.reduce(values) < np.fmax.reduce(values)) | ((sizes > 0) & (blank != blank[0]).any(axis=0))
        kept = varies & ((blank.mean(axis=0) <= MOST_EMPTY) | (sizes == 1))
        self.numbers, self.categories = np.flatnonzero(kept & (sizes == 0)), np.flatnonzero(kept & (sizes > 0))
        self.gappy = self.numbers[blank[:, self.numbers].sum(axis=0) >= _FEWEST_PER_LEVEL]
        self.median = np.nanmedian(values[:, self.numbers], axis=0)
        self.standard, self.unit = StandardScaler(), MinMaxScaler(clip=True)
        if len(self.numbers):
            # One salary typed with three zeros too many must not flatten all the others.
            filled = self.filled(values)
            low, high = np.quantile(filled, [0.005, 0.995], axis=0, method="nearest")
            reach = np.where(high > low, high - low, np.inf)
            for scaler in (self.standard, self.unit):
                scaler.fit(np.clip(filled, low - reach, high + reach))

        # The models' cost grows with the square of their width, so many large categories keep fewer levels each.
        most = next(most for most in range(MOST_LEVELS, 1, -1) if np.minimum(sizes, most).sum() <= _MOST_INDICATORS)
        self.levels = OneHotEncoder(
            min_frequency=_FEWEST_PER_LEVEL, max_categories=most, handle_unknown="ignore", sparse_output=False
        )
        owners = []
        if len(self.categories):
            names = self.levels.fit(values[:, self.categories]).get_feature_names_out(self.categories.astype(str))
            owners = [int(name.partition("_")[0]) for name in names]
        #: For each column of `Design.standard` and `Design.unit`, the feature it comes from.
        self.source = np.r_[self.numbers, self.gappy, owners].astype(np.intp)

    def filled(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values[:, self.numbers]), self.median, values[:, self.numbers])


@dataclass(eq=False)
class Design:
    """Rows of `FeatureTable.values` in the forms that models take. Each is float32, and computed when first asked for.

    `standard` and `unit` have the numbers first (`len(encoder.numbers)` columns), then 0/1 indicators.
    """

    encoder: Encoder
    values: np.ndarray
    y: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # to train on: from 0, and some may be absent
    classes: int = 2

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The numbers alone: filled, standardised, and clipped at five standard deviations."""
        return _transform(self.encoder.standard, self.encoder.filled(self.values)).clip(-_CLIP, _CLIP)

    @cached_property
    def indicators(self) -> np.ndarray:
        """The indicators alone: of blank numbers, then of levels."""
        levels = _transform(self.encoder.levels, self.values[:, self.encoder.categories])
        return np.hstack([np.isnan(self.values[:, self.encoder.gappy]), levels])

    @cached_property
    def standard(self) -> np.ndarray:
        """Standardised numbers and indicators, for linear and kernel models and for trees."""
        return np.hstack([self.numbers, self.indicators])

    @cached_property
    def unit(self) -> np.ndarray:
        """Numbers scaled to [0, 1] and indicators, for Boltzmann machines."""
        return np.hstack([_transform(self.encoder.unit, self.encoder.filled(self.values)), self.indicators])


def _transform(step: StandardScaler | MinMaxScaler | OneHotEncoder, values: np.ndarray) -> np.ndarray:
    """scikit-learn refuses a block without columns, which a table of only numbers or only categories has."""
    return (step.transform(values) if values.shape[1] else values).astype(np.float32)
