"""The plan for the movable points, and how well such plans did in the past."""

import numpy as np
import pandas as pd

from talent_pipeline.geography import to_degrees
from talent_pipeline.modelling.selection import choose
from talent_pipeline.modelling.trials import OK
from talent_pipeline.places.nearest import nearest_towns
from talent_pipeline.trajectory.backtest import Split
from talent_pipeline.trajectory.placement import cover, gather, nearest
from talent_pipeline.trajectory.prediction import Prediction, TrajectoryModel
from talent_pipeline.trajectory.settings import TrajectorySettings
from talent_pipeline.trajectory.tables import POINT_SCORES
from talent_pipeline.trajectory.tracks import DAY, Tracks, at_most

ROUNDS = 5
MAX_USERS = 1500
PAST_DRAWS = 32
PAPER_MODELS = ("gated_gru", "markov", "gaussian_mixture")
BUSIEST = "busiest places"


def present(tracks: Tracks, days: float) -> float:
    """The latest time. A few points long after all others, as from a wrong clock, do not count."""
    return tracks.time[tracks.time <= np.quantile(tracks.time, 0.99, method="lower") + days * DAY].max()


def active_at(tracks: Tracks, moment: float, days: float) -> np.ndarray:
    """The latest point, at that moment, of each user who was seen in the days before it."""
    seen = np.bincount(tracks.user[tracks.time <= moment], minlength=len(tracks.counts))
    latest = (tracks.first + seen - 1)[seen > 0]
    return latest[tracks.time[latest] > moment - days * DAY]


def comes_back(tracks: Tracks, latest: np.ndarray, moment: float, days: float) -> np.ndarray:
    following = np.minimum(latest + 1, tracks.last[tracks.user[latest]])
    return (following > latest) & (tracks.time[following] <= moment + days * DAY)


def past_demand(tracks: Tracks, latest: np.ndarray) -> np.ndarray:
    """As many positions of each user, spread over their points up to `latest`, so that a heavy user counts as one."""
    back = (tracks.before[latest, None] + 1) * (np.arange(PAST_DRAWS) + 0.5) // PAST_DRAWS
    return tracks.position[latest[:, None] - back.astype(int)].reshape(-1, 3)


def score_plans(
    split: Split, models: dict[str, TrajectoryModel], winner: str, settings: TrajectorySettings, seed: int
) -> pd.DataFrame:
    """At moments after the fitted `models`' training, places the points for the users then active by each rule.

    The published rule is the winner's if it reached more users than the busiest places did.
    """
    tracks, size, reach, days = split.tracks, settings.movable_points, settings.reach_km, settings.active_days
    moments = np.linspace(split.train.time.max(), present(tracks, days), ROUNDS, endpoint=False)
    stops = [at_most(active_at(tracks, moment, days), MAX_USERS, seed) for moment in moments]
    returns = [comes_back(tracks, latest, moment, days) for latest, moment in zip(stops, moments, strict=True)]
    if winner not in models or not np.concatenate(returns).any():
        return pd.DataFrame(columns=POINT_SCORES.names)
    wanted = (name for name in models if name in ("stay", winner, *PAPER_MODELS))
    bounds = np.cumsum([len(latest) for latest in stops])
    demands = {name: np.split(models[name].predict(tracks, np.concatenate(stops)).demand, bounds) for name in wanted}
    rows = []
    for turn, (latest, back) in enumerate(zip(stops, returns, strict=True)):
        if not back.any():
            continue
        demand = {name: rounds[turn] for name, rounds in demands.items()}
        plans = {name: (cover(demand[name].reshape(-1, 3), size, reach), name) for name in {"stay", winner}}
        plans[BUSIEST] = cover(past_demand(tracks, latest), size, reach), winner
        for name in demand.keys() & PAPER_MODELS:
            plans[f"{name} + DBSCAN"] = gather(demand[name][:, 0], size, reach), name
        for rule, (sites, name) in plans.items():
            reached = nearest(sites, tracks.position[latest[back] + 1])[1] <= reach
            expected = (nearest(sites, demand[name][back])[1] <= reach).mean(axis=1)
            rows.append((rule, back.sum(), reached.sum(), expected.sum()))
    means = pd.DataFrame(rows, columns=["model", "users", "reached", "expected"]).groupby("model").mean()
    shares = means[["reached", "expected"]].div(means["users"], axis=0).add_prefix("share_")
    published = choose({rule: -shares["share_reached"][rule] for rule in (BUSIEST, winner)})
    return shares.assign(users=means["users"].round(), published=shares.index == published, status=OK).reset_index()


def correction(tracks: Tracks, scores: pd.DataFrame, days: float) -> float:
    """What turns the demand in reach into users to expect.

    Not every active user comes back, and points that are fitted to predictions promise more than they reach.
    """
    moment = present(tracks, days) - days * DAY
    back = comes_back(tracks, active_at(tracks, moment, days), moment, days)
    published = scores[scores["published"].astype(bool)]
    reached, expected = (ROUNDS * published["users"] @ published[name] for name in ("share_reached", "share_expected"))
    return min(1, (back.sum() + 1) / (len(back) + 1) * (reached + 1) / (expected + 1))


def plan(
    tracks: Tracks, prediction: Prediction, scores: pd.DataFrame, settings: TrajectorySettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The movable points, and each active user's nearest, from a prediction after every user's last point."""
    reach, days = settings.reach_km, settings.active_days
    latest = active_at(tracks, now := present(tracks, days), days)
    users = tracks.user[latest]
    demand, past = prediction.demand[users], np.isin(tracks.user, users)
    stays = BUSIEST in set(scores["model"][scores["published"].astype(bool)])
    sites = cover(past_demand(tracks, latest) if stays else demand.reshape(-1, 3), settings.movable_points, reach)
    drawn_site, drawn_km = nearest(sites, demand)
    in_reach = np.bincount(drawn_site[drawn_km <= reach], minlength=len(sites)) / demand.shape[1]
    site, km = nearest(sites, prediction.position[users, 0])
    past_site, past_km = nearest(sites, tracks.position[past])
    visits = pd.unique((tracks.user[past] * len(sites) + past_site)[past_km <= reach])
    latitude, longitude = to_degrees(sites)
    points = {
        "point_id": np.arange(len(sites)) + 1,
        "latitude": latitude.round(6),
        "longitude": longitude.round(6),
        "place": nearest_towns(latitude, longitude),
        "as_of": str(np.datetime64(int(now), "s").astype("M8[D]")),
        "active_users": len(users),
        "reach_km": reach,
        "expected_users": in_reach * correction(tracks, scores, days),
        "predicted_users": np.bincount(site[km <= reach], minlength=len(sites)),
        "past_visitors": np.bincount(visits % len(sites), minlength=len(sites)),
    }
    served = {"point_id": site + 1, "distance_km": km.round(4), "in_reach": km <= reach}
    return pd.DataFrame(points), pd.DataFrame({"user_id": tracks.user_ids[users], **served})
