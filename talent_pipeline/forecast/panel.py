"""Flow matrices as one row per year and one column per pair of regions that anyone has moved between."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.lake.store import Lake
from talent_pipeline.patterns.tables import REGION_YEARS

MAX_PAIRS = 5_000_000
WINDOW = 30  # the most years that a model sees
PATTERNS = ["net_gain", "entropy_gap"]  # of region_years. Each row there rests on its own year alone.


@dataclass(frozen=True, eq=False)
class Panel:
    """`flows[t, p]` is the flow from `regions[origin[p]]` to `regions[destination[p]]` in `years[t]`.

    Pairs are sorted by origin, then destination, and every pair's reverse is among them. All other cells are zero.
    `columns` are the pairs' positions in the panel that was first built, and `memo` is shared by all its cuts.
    """

    years: tuple[int, ...]
    regions: np.ndarray
    coordinates: np.ndarray  # (regions, 2), NaN where unknown
    patterns: np.ndarray  # (years, regions, PATTERNS), zero where unknown
    origin: np.ndarray
    destination: np.ndarray
    flows: np.ndarray
    columns: np.ndarray
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def from_history(cls, history: FlowHistory, region_years: pd.DataFrame | None = None) -> "Panel":
        size, years = len(history.regions), tuple(year for year, x in history.matrices.items() if x.count_nonzero())
        cells = [history.matrices[year].tocoo() for year in years]
        keys = [cell.row.astype(np.int64) * size + cell.col for cell in cells]
        seen = np.unique(np.concatenate([np.empty(0, np.int64), *keys]))
        pairs = np.union1d(seen, seen % size * size + seen // size)
        if len(pairs) > MAX_PAIRS:
            raise InputError(
                f"The flows join {len(pairs):,} pairs of regions, and the forecast takes {MAX_PAIRS:,} at most. "
                "Use a coarser `region_level` under [flows]."
            )
        flows = np.zeros((len(years), len(pairs)))
        for row, key, cell in zip(flows, keys, cells, strict=True):
            row[np.searchsorted(pairs, key)] = cell.data
        coordinates = history.regions[["latitude", "longitude"]].to_numpy(float, na_value=np.nan)
        ids = history.regions["region_id"].to_numpy(object)
        patterns = np.zeros((len(years), size, len(PATTERNS)))
        if region_years is not None:
            rows = region_years.set_index(["year", "region_id"]).reindex(pd.MultiIndex.from_product([years, ids]))
            patterns = rows[PATTERNS].to_numpy(float, na_value=0).reshape(patterns.shape)
        return cls(years, ids, coordinates, patterns, pairs // size, pairs % size, flows, np.arange(len(pairs)))

    def until(self, year: int, window: int = WINDOW) -> "Panel":
        """The last `window` years up to `year`, with no trace of pairs or regions that appear only in other years."""
        stop = int(np.searchsorted(self.years, year, side="right"))
        rows = slice(max(0, stop - window), stop)
        seen = self.flows[rows].sum(axis=0) > 0
        seen |= seen[self.reverse]
        present = np.bincount(self.origin[seen], minlength=self.size) > 0
        number = np.cumsum(present) - 1
        return Panel(
            self.years[rows],
            self.regions[present],
            self.coordinates[present],
            self.patterns[rows, present],
            number[self.origin[seen]],
            number[self.destination[seen]],
            self.flows[rows].compress(seen, axis=1),
            self.columns[seen],
            self.memo,
        )

    @property
    def size(self) -> int:
        return len(self.regions)

    @cached_property
    def reverse(self) -> np.ndarray:
        """The position of each pair's opposite direction."""
        return np.argsort(self.destination, kind="stable")

    @cached_property
    def unit(self) -> float:
        """A small flow of the last year: one move in plain counts, more in weighted or thresholded ones."""
        return float(np.quantile(self.flows[-1][self.flows[-1] > 0], 0.1))

    @cached_property
    def whole(self) -> bool:
        """Whether the last year's flows are whole numbers."""
        return bool((self.flows[-1] % 1 == 0).all())

    @property
    def interval(self) -> int:
        """The usual distance between years: one, or more for counts from a census."""
        return int(np.median(np.diff(self.years))) if len(self.years) > 1 else 1

    def steps(self, year: int) -> int:
        """How many intervals `year` lies past the panel's end, rounded up."""
        return math.ceil((year - self.years[-1]) / self.interval)

    def outflow(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.origin, values, self.size)

    def inflow(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.destination, values, self.size)

    def embed(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`values`, whose last axis holds the pairs `columns` of a cut, as this panel's pairs; zero for the rest."""
        placed = np.zeros((*values.shape[:-1], len(self.columns)))
        placed[..., np.searchsorted(self.columns, columns)] = values
        return placed


def read_panel(lake: Lake, patterns: bool = False) -> Panel:
    """The lake's complete years."""
    history = FlowHistory.from_tables(lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS))
    return Panel.from_history(history, lake.read(REGION_YEARS) if patterns else None)
