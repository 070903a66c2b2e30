"""Models that learn nothing. Whatever is published has had to beat these."""

import numpy as np

from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots


class LastSnapshot(LinkModel):
    """The last snapshot repeats."""

    name = "last snapshot"

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        keys = history.linked(len(history) - 1, len(history))
        return Ranking(keys, np.ones(len(keys)))


class EdgeBank(LinkModel):
    """Every pair that was ever linked is linked again."""

    name = "EdgeBank"

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        return Ranking(history.pairs, np.ones(len(history.pairs)))


class DecayedCount(LinkModel):
    """The share of snapshots in which a pair was linked, with weights that fall with age.

    The weights are the mean of three exponential decays, so that one setting serves bursty and steady networks.
    """

    name = "decayed count"
    HALF_LIVES = (1, 8, 64)

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        return Ranking(history.pairs, history.sums(history.decay(*self.HALF_LIVES).mean(axis=1)))
