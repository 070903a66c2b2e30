"""Gains and losses over periods, by the code that serves single years."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from talent_pipeline.flows.tables import POOLED
from talent_pipeline.patterns.balance import balances
from talent_pipeline.patterns.settings import PatternsSettings
from talent_pipeline.patterns.tables import PERIOD_BALANCE

SPAN, ENDS = ["first_year", "last_year"], ["origin", "destination"]


def period_balances(period_flows: pa.Table, settings: PatternsSettings, id_name: str = "region_id") -> pd.DataFrame:
    """Each period stands in for a year, and all are ranked: a provisional year is a small part of one."""
    moved = period_flows.filter(pc.field("origin") != pc.field("destination"))
    sides = [  # totals are all that is needed, and far fewer
        moved.group_by([*SPAN, end], use_threads=False).aggregate([("flow", "sum"), ("people", "sum")]).to_pandas()
        for end in ENDS
    ]
    flows = pd.concat(sides, ignore_index=True).fillna(dict.fromkeys(ENDS, POOLED))
    flows = flows.rename(columns={"flow_sum": "flow", "people_sum": "people"})
    if flows.empty:
        return pd.DataFrame()
    flows["year"] = flows.groupby(SPAN).ngroup()
    periods = flows[["year", *SPAN]].drop_duplicates()
    found = balances(settings, flows=flows, years=periods.assign(status="complete"))["region_years"].to_pandas()
    found = found.merge(periods).rename(columns={"region_id": id_name})
    return found[[*SPAN, id_name, *(column.name for column in PERIOD_BALANCE)]]
