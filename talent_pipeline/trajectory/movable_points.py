"""The plan for the movable points, and how well such plans did in the past."""

import numpy as np
import pandas as pd

from talent_pipeline.modelling.trials import Trial
from talent_pipeline.trajectory.backtest import Split
from talent_pipeline.trajectory.placement import cover, demand_of, gather, nearest
from talent_pipeline.trajectory.prediction import Prediction
from talent_pipeline.trajectory.scores import Errors
from talent_pipeline.trajectory.settings import TrajectorySettings
from talent_pipeline.trajectory.sphere import to_degrees
from talent_pipeline.trajectory.tables import POINT_SCORES
from talent_pipeline.trajectory.tracks import Tracks

ROUNDS = 5
MAX_USERS = 1500
PAPER_MODELS = ("gated_gru", "markov", "gaussian_mixture")


def score_plans(
    split: Split, trials: dict[str, Trial[Errors]], winner: str, settings: TrajectorySettings, seed: int
) -> pd.DataFrame:
    """Each round stops every user at a random test point, places the points, and sees who comes within reach.

    The baseline, `busiest places`, covers the same users' check-ins up to where they stopped.
    """
    tracks, random = split.tracks, np.random.default_rng(seed)
    size, reach = settings.movable_points, settings.reach_km
    models = {name: trial.result.model for name, trial in trials.items() if trial.result}
    if winner not in models:
        return pd.DataFrame(columns=POINT_SCORES.names)
    shuffles = (random.permutation(split.origins) for _ in range(ROUNDS))
    stops = np.array([np.sort(each[~pd.Index(tracks.user[each]).duplicated()][:MAX_USERS]) for each in shuffles])
    wanted = (name for name in models if name in ("stay", winner, *PAPER_MODELS))
    predictions = {name: models[name].predict(tracks, stops.ravel()) for name in wanted}
    rows = []
    for origins, own in zip(stops, np.arange(stops.size).reshape(stops.shape), strict=True):
        seen = np.zeros(len(tracks.user_ids), dtype=np.int64)
        seen[tracks.user[origins]] = tracks.before[origins] + 1
        demands = {name: demand_of(predictions[name])[own].reshape(-1, 3) for name in ("stay", winner)}
        demands["busiest places"] = tracks.position[tracks.before < seen[tracks.user]]
        plans = {name: (cover(demand, size, reach), demand) for name, demand in demands.items()}
        for name in (name for name in PAPER_MODELS if name in models):
            predicted = predictions[name].position[own, 0]
            plans[f"{name} + DBSCAN"] = gather(predicted, size, reach), predicted
        for name, (sites, demand) in plans.items():
            promised, reached = (nearest(sites, each)[1] <= reach for each in (demand, tracks.position[origins + 1]))
            rows.append((name, len(origins), reached.mean(), promised.mean()))
    frame = pd.DataFrame(rows, columns=["model", "users", "share_reached", "share_expected"])
    scores = frame.groupby("model", as_index=False).mean()
    return scores.assign(published=scores["model"] == winner, status="ok")


def plan(tracks: Tracks, prediction: Prediction, settings: TrajectorySettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The movable points, and each user's nearest, from a prediction after every user's last point."""
    demand, reach = demand_of(prediction), settings.reach_km
    sites = cover(demand.reshape(-1, 3), settings.movable_points, reach)
    drawn_site, drawn_km = nearest(sites, demand)
    site, km = nearest(sites, prediction.position[:, 0])
    past_site, past_km = nearest(sites, tracks.position)
    visits = pd.unique((tracks.user * len(sites) + past_site)[past_km <= reach])
    latitude, longitude = to_degrees(sites)
    points = pd.DataFrame(
        {
            "point_id": np.arange(len(sites)) + 1,
            "latitude": latitude.round(6),
            "longitude": longitude.round(6),
            "reach_km": reach,
            "expected_users": np.bincount(drawn_site[drawn_km <= reach], minlength=len(sites)) / demand.shape[1],
            "predicted_users": np.bincount(site[km <= reach], minlength=len(sites)),
            "past_visitors": np.bincount(visits % len(sites), minlength=len(sites)),
        }
    )
    users = {"user_id": tracks.user_ids, "point_id": site + 1, "distance_km": km.round(4), "in_reach": km <= reach}
    return points, pd.DataFrame(users)
