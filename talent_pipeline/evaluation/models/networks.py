"""The paper's four networks as entries of the backtest."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from talent_pipeline.evaluation.models.dbn import DBN, Networks
from talent_pipeline.evaluation.models.harmony import HarmonySearch
from talent_pipeline.tabular.encoding import Design
from talent_pipeline.tabular.models.classifier import Classifier

_BATCHES_PER_EPOCH = 4
_SMALLEST_BATCH, _LARGEST_BATCH = 150, 256  # a smaller one costs as much per step, and scored no better
_MOST_STEPS = 1000


def paper_networks(hidden: tuple[int, ...]) -> dict[str, DBN]:
    """By name. The three belief networks differ only in how each RBM starts."""
    return {
        "bp_network": DBN(hidden=(10,), pretrain_epochs=0),
        "dbn": DBN(hidden),
        "hs_dbn": DBN(hidden, (HarmonySearch(improved=False),)),
        "ihs_dbn": DBN(hidden, (HarmonySearch(improved=True),)),
    }


def sized_for(network: DBN, rows: int) -> DBN:
    """Small tables get small batches, at least two an epoch. Large tables get fewer epochs."""
    batch = math.ceil(np.clip(rows / _BATCHES_PER_EPOCH, min(rows / 2, _SMALLEST_BATCH), _LARGEST_BATCH))
    share = min(1.0, _MOST_STEPS * batch / (rows * network.epochs))
    return replace(
        network,
        batch=batch,
        epochs=max(3, math.ceil(share * network.epochs)),
        warm_up=round(share * network.warm_up),
        pretrain_epochs=math.ceil(share * network.pretrain_epochs),
    )


def paper_models(hidden: tuple[int, ...], seed: int) -> list[Classifier]:
    """One run of each network. The three of one shape train as one batch, which costs little more than one."""
    (name, shallow), *deep = paper_networks(hidden).items()
    batch = Batch(DBN(hidden, tuple(network.starts[0] for _, network in deep)))
    runs = [Network(seed, name, batch, run) for run, (name, _) in enumerate(deep)]
    return [Network(seed, name, Batch(shallow), 0), *runs]


class Batch:
    """Trains its runs when the first of them meets a new training set."""

    latest: tuple[Design, Networks] | None = None

    def __init__(self, network: DBN) -> None:
        self.network = network

    def __getstate__(self) -> dict[str, DBN]:
        return {"network": self.network}

    def trained(self, x: Design, seed: int) -> Networks:
        if self.latest is None or self.latest[0] is not x:
            self.latest = x, sized_for(self.network, len(x)).fit(x.unit, x.y, x.classes, seed)
        return self.latest[1]


class Network(Classifier):
    def __init__(self, seed: int, name: str, batch: Batch, run: int) -> None:
        self.seed, self.name, self.batch, self.run = seed, name, batch, run

    @property
    def candidates(self) -> Sequence[str]:
        return ["hidden layers of " + ", ".join(map(str, self.batch.network.hidden))]

    def fit(self, x: Design) -> Self:
        self.networks = self.batch.trained(x, self.seed).only(self.run)
        return self

    def predict(self, x: Design, candidates: Sequence[int]) -> np.ndarray:
        return self.networks.probabilities(x.unit)
