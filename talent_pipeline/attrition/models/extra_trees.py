"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006).

They average where boosting fits, which suits tables whose signal is spread thinly over many interactions.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from talent_pipeline.attrition.scores import both_ways
from talent_pipeline.tabular.encoding import Design
from talent_pipeline.tabular.models.classifier import Classifier

_TREES = 60
_ROWS_PER_TREE = 4000


class ExtraTrees(Classifier):
    name = "extra_trees"
    candidates = (f"{_TREES} trees",)

    def fit(self, x: Design) -> Self:
        sample = {"bootstrap": True, "max_samples": _ROWS_PER_TREE} if len(x) > _ROWS_PER_TREE else {}
        self.forest = ExtraTreesRegressor(
            _TREES, max_features="sqrt", min_samples_leaf=2, random_state=self.seed % 2**32, **sample
        ).fit(x.standard, x.y)
        self.base_rate = (x.y.sum() + 0.5) / (len(x) + 1)  # it votes like one more tree, so that no risk is 0 or 1
        return self

    def predict(self, x: Design, candidates: Sequence[int]) -> np.ndarray:
        risk = (_TREES * self.forest.predict(x.standard) + self.base_rate) / (_TREES + 1)
        return both_ways(risk)[None]
