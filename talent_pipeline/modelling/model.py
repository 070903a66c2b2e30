"""The protocol of every model in the product."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, Self, TypeVar

from talent_pipeline.modelling import saving

Data = TypeVar("Data")
Query = TypeVar("Query")
Prediction = TypeVar("Prediction")


class Model(ABC, Generic[Data, Query, Prediction]):
    """The constructor keeps settings, `fit` adds what is learnt as attributes, and `save` stores them all.

    | Workload | Data | Query |
    |---|---|---|
    | forecast | a panel of flows | the years ahead |
    | attrition, evaluation | encoded rows | the candidate settings |
    | trajectory | tracks | the points to predict from |
    | links | snapshots | the fewest pairs to rank |
    """

    name: str  # in the scores tables

    def fit(self, data: Data) -> Self:
        """Learns from `data` alone, or raises CannotRun. A baseline may learn nothing."""
        return self

    @abstractmethod
    def predict(self, data: Data, query: Query) -> Prediction: ...

    def save(self) -> dict[str, bytes]:
        """Files by name. An attribute that only speeds up the next fit is left out by `__getstate__`."""
        return saving.save(self, self.name)

    @classmethod
    def load(cls, files: Mapping[str, bytes], name: str | None = None) -> Self:
        """The model that `save` stored. `name` is needed where the class does not fix it."""
        return saving.load(files, name or cls.name)
