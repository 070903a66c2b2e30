"""The flow tables as one sparse matrix per year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from talent_pipeline.flows.tables import REGIONS

NO_REGIONS = pd.DataFrame(columns=REGIONS.names)  # for flows whose ends have no names or coordinates


@dataclass(frozen=True)
class FlowHistory:
    """`matrices[year][i, j]` is the flow from `regions.region_id[i]` to `regions.region_id[j]`. The diagonal is zero.

    `regions` has the columns of the regions table, in id order, for every region that a flow in the matrices touches.
    """

    regions: pd.DataFrame
    matrices: dict[int, csr_array]

    @classmethod
    def from_tables(
        cls, flows: pd.DataFrame, years: pd.DataFrame, regions: pd.DataFrame, statuses: tuple[str, ...] = ("complete",)
    ) -> "FlowHistory":
        """The years with one of `statuses`, in order. Other years have no matrix, so the keys may have gaps."""
        stored = years["year"].isin(flows["year"].unique())
        kept = sorted(int(year) for year in years.loc[stored & years["status"].isin(statuses), "year"])
        flows = flows[flows["year"].isin(kept) & (flows["origin"] != flows["destination"])]
        codes, ids = pd.factorize(pd.concat([flows["origin"], flows["destination"]]), sort=True)
        origin, destination = codes.astype(np.int32).reshape(2, -1)
        year, flow = flows["year"].to_numpy(), flows["flow"].to_numpy(float)
        matrices = {}
        for each in kept:
            rows = year == each
            matrices[each] = csr_array((flow[rows], (origin[rows], destination[rows])), shape=(len(ids), len(ids)))
        return cls(regions.set_index("region_id").reindex(pd.Index(ids, name="region_id")).reset_index(), matrices)
