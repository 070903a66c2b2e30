"""Gains and losses over periods, by the code that serves single years."""

import pandas as pd
import pyarrow as pa

from talent_pipeline.patterns.balance import balances
from talent_pipeline.patterns.settings import PatternsSettings
from talent_pipeline.patterns.tables import PERIOD_BALANCE

SPAN = ["first_year", "last_year"]


def period_balances(period_flows: pa.Table, settings: PatternsSettings, id_name: str = "region_id") -> pd.DataFrame:
    """Each period stands in for a year, and all are ranked: a provisional year is a small part of one."""
    if not len(period_flows):
        return pd.DataFrame()
    flows = period_flows.to_pandas()
    flows["year"] = flows.groupby(SPAN).ngroup()
    periods = flows[["year", *SPAN]].drop_duplicates()
    found = balances(settings, flows=flows, years=periods.assign(status="complete"))["region_years"].to_pandas()
    found = found.merge(periods).rename(columns={"region_id": id_name})
    return found[[*SPAN, id_name, *(column.name for column in PERIOD_BALANCE)]]
