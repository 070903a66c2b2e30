"""The predictions that need no training."""

import numpy as np

from talent_pipeline.trajectory.prediction import TOP_PLACES, Prediction, TrajectoryModel
from talent_pipeline.trajectory.sphere import from_plane, to_plane
from talent_pipeline.trajectory.tracks import HISTORY, STEPS, Tracks, in_batches
from talent_pipeline.trajectory.votes import Votes


class Stay(TrajectoryModel):
    """The baseline: the user stays where they are."""

    name = "stay"

    def predict(self, tracks: Tracks, origins: np.ndarray) -> Prediction:
        return Prediction(np.repeat(tracks.position[origins, None], STEPS, axis=1))


class Velocity(TrajectoryModel):
    """The user keeps their speed and heading. It suits dense GPS tracks."""

    name = "velocity"

    def predict(self, tracks: Tracks, origins: np.ndarray) -> Prediction:
        return Prediction(extrapolate(tracks, origins))


def extrapolate(tracks: Tracks, origins: np.ndarray) -> np.ndarray:
    """Continue the last move along its great circle, at its speed, for the median of the last three intervals."""
    past, _ = tracks.past(origins, 3)
    here, gap = tracks.position[origins], tracks.gap[past]
    usual = np.where(tracks.before[origins] >= 3, np.median(gap, axis=1), gap[:, 0])
    stretch = np.divide(usual, gap[:, 0], out=np.ones(len(gap)), where=gap[:, 0] > 0)
    move = -to_plane(here, tracks.position[past[:, 1]]) * stretch
    return from_plane(here[:, None], move[:, None] * np.arange(1, STEPS + 1))


def favourite_places(tracks: Tracks, origins: np.ndarray) -> np.ndarray:
    """The user's most visited places, (origins, STEPS, TOP_PLACES, 3), for models that rank none. Ties: the latest."""
    found = []
    for batch in in_batches(origins):
        past, seen = tracks.past(batch, min(HISTORY, int(tracks.before[batch].max()) + 1))
        tally = Votes(tracks.place[past])
        _, column, real = tally.best(tally.count([seen])[0], TOP_PLACES)
        found.append(np.where(real[..., None], tracks.position[np.take_along_axis(past, column, axis=1)], np.nan))
    return np.broadcast_to(np.concatenate(found)[:, None], (len(origins), STEPS, TOP_PLACES, 3))
