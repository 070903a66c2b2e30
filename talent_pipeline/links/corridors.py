"""Which closed corridors between regions open next year."""

import logging
from functools import partial

import numpy as np
import pandas as pd

from talent_pipeline.errors import CannotRun
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.links.backtest import Task
from talent_pipeline.links.baselines import DecayedCount, EdgeBank
from talent_pipeline.links.boosted import Boosted
from talent_pipeline.links.competition import Competition, compete
from talent_pipeline.links.corridor_features import CorridorFeatures
from talent_pipeline.links.gravity import FittedGravity, Geography, Gravity
from talent_pipeline.links.node2vec import Node2Vec
from talent_pipeline.links.recurrent import NETWORKS, Recurrent
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import Snapshots, from_events

log = logging.getLogger(__name__)

MIN_YEARS = 3
MAX_REGIONS = 4_000  # the features are regions x regions matrices
YEAR_SECONDS = 365.25 * 86_400
WINDOW = 5


def yearly_snapshots(history: FlowHistory) -> tuple[Snapshots, pd.DataFrame]:
    """One snapshot per year that has a matrix, and the regions in the order of their node numbers."""
    if len(history.matrices) < MIN_YEARS:
        raise CannotRun(f"it needs {MIN_YEARS} complete years of flows, and there are {len(history.matrices)}")
    events = pd.concat(
        pd.DataFrame({"source": m.row, "target": m.col, "snapshot": t, "within": 1.0, "weight": m.data})
        for t, m in enumerate(matrix.tocoo() for matrix in history.matrices.values())
    ).query("weight > 0")
    if events.empty:
        raise CannotRun("nobody moves between regions in the complete years")
    if len(history.regions) > MAX_REGIONS:
        size = sum(np.bincount(events[end], events["weight"], len(history.regions)) for end in ("source", "target"))
        busiest = np.argsort(-np.asarray(size), kind="stable")[:MAX_REGIONS]
        events = events[events["source"].isin(busiest) & events["target"].isin(busiest)]
        log.warning("Corridors are predicted between the %s busiest of %s regions.", MAX_REGIONS, len(history.regions))
    snapshots, regions = from_events(events, len(history.matrices), YEAR_SECONDS, directed=True)
    return snapshots, history.regions.iloc[regions]


def predict_corridors(history: FlowHistory, settings: LinksSettings, seed: int) -> Competition:
    """Tests on the last fifth of the years, and chooses on up to two years before those. May raise CannotRun.

    The predictions have year, origin and destination. The last snapshot does not compete: it scores no closed corridor.
    """
    snapshots, regions = yearly_snapshots(history)
    geography, quiet = Geography.of(regions), settings.quiet_years
    test = len(snapshots) - max(1, len(snapshots) // 5)
    task = Task(snapshots, range(test - (2 if test > quiet + 4 else 1), test), range(test, len(snapshots)), quiet)
    yearly = settings.model_copy(
        update={"window": min(settings.window, WINDOW), "network_work": settings.network_work / 10}
    )
    models = [
        Gravity(geography),
        FittedGravity(geography, quiet, seed),
        EdgeBank(),
        DecayedCount(),
        Boosted(partial(CorridorFeatures, geography=geography, quiet=quiet), seed),
        Node2Vec(),
        *(Recurrent(name, yearly, seed) for name in NETWORKS),
    ]
    result = compete(task, models, settings.top_pairs, "corridor openings")
    ids, found = regions["region_id"].to_numpy(), result.predictions
    result.predictions = found.drop(columns=["source", "target"]).assign(
        year=max(history.matrices) + 1, origin=ids[found["source"]], destination=ids[found["target"]]
    )
    return result
