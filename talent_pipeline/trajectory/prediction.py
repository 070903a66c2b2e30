"""What every trajectory model answers."""

from dataclasses import dataclass

import numpy as np

from talent_pipeline.modelling.model import Model
from talent_pipeline.trajectory.tracks import Tracks

TOP_PLACES = 5
HIT_KM = 0.1  # this near a place is at it
COVERAGE = 0.8  # the share of true positions that a radius should hold


@dataclass(frozen=True)
class Prediction:
    """Per origin and step, one position. A model that knows its own uncertainty fills in the rest."""

    position: np.ndarray  # (origins, STEPS, 3)
    spread: np.ndarray | None = None  # (origins, STEPS): km, proportional to the likely error
    places: np.ndarray | None = None  # (origins, STEPS, TOP_PLACES, 3), likeliest first; NaN where there are fewer
    chances: np.ndarray | None = None  # (origins, STEPS, TOP_PLACES)
    draws: np.ndarray | None = None  # (origins, draws, 3): equally likely next positions

    @property
    def demand(self) -> np.ndarray:
        """Equally likely next positions, (origins, draws, 3)."""
        return self.position[:, :1] if self.draws is None else self.draws

    @property
    def spread_or_one(self) -> np.ndarray:
        """A model that does not know its uncertainty gets one radius for everyone."""
        return np.ones(self.position.shape[:2]) if self.spread is None else self.spread


# It predicts from each origin, and sees nothing of the tracks but its training points and that user's points so far.
TrajectoryModel = Model[Tracks, np.ndarray, Prediction]
