"""The models of whom each person first meets in the coming snapshots. All rank the same shortlist."""

import numpy as np

from talent_pipeline.links import pairs
from talent_pipeline.links.models.boosted import Boosted
from talent_pipeline.links.models.boosted.contact_features import KERNELS, ContactFeatures
from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots

PER_PERSON = 20  # from each source of candidates
ALL_PAIRS = 40_000  # a network with no more needs no shortlist


class Strangers(ContactFeatures):
    """Pairs that were never linked."""

    @property
    def lately_active(self) -> np.ndarray:
        return self.activity[:, KERNELS.index("16")]

    def candidates(self, least: int = 0) -> np.ndarray:
        """For every person, the most active people and those with whom they share the most partners."""
        history = self.history

        def unmet(person: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            keys = pairs.encode(*((person, other) if history.directed else np.sort([person, other], axis=0)))
            return keys, (person != other) & (pairs.find(history.pairs, keys) < 0)

        active = pairs.largest(self.lately_active, max(PER_PERSON, ALL_PAIRS // max(history.nodes, 1)))
        keys, fresh = unmet(np.repeat(np.arange(history.nodes), len(active)), np.tile(active, history.nodes))
        found = [keys[fresh]]
        for closure in self.closures.values():
            paths = closure.paths.tocoo()
            keys, fresh = unmet(*paths.coords)
            found.append(keys[fresh][pairs.ranks(paths.row[fresh], paths.data[fresh]) <= PER_PERSON])
        return pairs.union(*found)


class MostActive(LinkModel):
    """The baseline: everyone meets those who lately had the most partners."""

    name = "most active"

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        strangers = Strangers(history)
        keys, activity = strangers.candidates(), strangers.lately_active
        source, target = pairs.decode(keys)
        return Ranking(keys, activity[source] + activity[target])


class SharedPartners(LinkModel):
    """Triadic closure: everyone meets their partners' partners."""

    name = "shared partners"

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        strangers = Strangers(history)
        keys = strangers.candidates()
        return Ranking(keys, strangers.closures["ever"].of(*pairs.decode(keys))[0])


class BoostedPartners(Boosted):
    """The boosted model, trained on first contacts within `ahead` snapshots."""

    def __init__(self, seed: int, ahead: int) -> None:
        super().__init__(seed)
        self.ahead = ahead

    def describe(self, history: Snapshots) -> Strangers:
        return Strangers(history)
