"""What the backtest needs of a model, beyond the product's protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from talent_pipeline.modelling.model import Model
from talent_pipeline.tabular.encoding import Design


@dataclass(eq=False)
class Classifier(Model[Design, Sequence[int], np.ndarray]):
    """`predict` gives class probabilities, shaped (candidates, rows, classes). They need not be calibrated.

    A model tunes nothing by cross-validation itself: `fit` trains all its candidate settings, and the backtest picks
    one. So they can share work, such as a kernel matrix or the first trees of a longer run.
    """

    seed: int = 0

    @property
    def candidates(self) -> Sequence[str]:
        """A short description of each setting to try."""
        return ("",)
