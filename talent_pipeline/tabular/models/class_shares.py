"""The naive baseline: everyone gets the classes' shares among the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from talent_pipeline.tabular.encoding import Design
from talent_pipeline.tabular.models.classifier import Classifier


@dataclass(eq=False)
class ClassShares(Classifier):
    name: str = "base_rate"

    def fit(self, x: Design) -> Self:
        self.shares = np.bincount(x.y, minlength=x.classes) / len(x)
        return self

    def predict(self, x: Design, candidates: Sequence[int]) -> np.ndarray:
        return np.broadcast_to(self.shares, (len(candidates), len(x), len(self.shares)))
