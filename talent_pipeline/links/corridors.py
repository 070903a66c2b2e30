"""Yearly flows between regions as a network, and where those regions lie."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from talent_pipeline.errors import CannotRun
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.geography import distance_km
from talent_pipeline.links.snapshots import Snapshots, from_events

log = logging.getLogger(__name__)

MIN_YEARS = 3
MAX_REGIONS = 4_000  # the features are regions x regions matrices
YEAR_SECONDS = 365.25 * 86_400
NEAR_KM = 10  # added to every distance, so that regions with one centre are not infinitely close


@dataclass(frozen=True)
class Geography:
    """Per region: latitude and longitude, and a number for its country (-1 if unknown)."""

    degrees: np.ndarray
    country: np.ndarray

    def __getstate__(self) -> dict[str, np.ndarray]:
        return {"degrees": self.degrees, "country": self.country}

    @classmethod
    def of(cls, regions: pd.DataFrame) -> "Geography":
        degrees = regions[["latitude", "longitude"]].astype(np.float32).to_numpy()
        return cls(degrees, pd.factorize(regions["country"])[0])

    @cached_property
    def distance(self) -> np.ndarray:
        """Regions x regions km. A region without coordinates lies at the median distance from all others."""
        latitude, longitude = self.degrees.T
        distance = distance_km(latitude[:, None], longitude[:, None], latitude, longitude).astype(np.float32)
        unknown = np.isnan(distance)
        distance[unknown] = 0 if unknown.all() else np.median(distance[~unknown])
        return distance + NEAR_KM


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
