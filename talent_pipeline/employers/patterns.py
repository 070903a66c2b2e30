"""The employers' patterns, by the code that serves regions."""

import pandas as pd

from talent_pipeline.employers import tables
from talent_pipeline.flows.matrices import NO_REGIONS, FlowHistory
from talent_pipeline.flows.tables import POOLED
from talent_pipeline.lake.table import Table
from talent_pipeline.patterns.balance import balances
from talent_pipeline.patterns.settings import PatternsSettings
from talent_pipeline.patterns.similarity import compare_regions

AS_EMPLOYER = {"region_id": "employer_id"}
MOST_COMPARED = 500  # employers in one year


def employer_patterns(
    flows: pd.DataFrame, turnover: pd.DataFrame, years: pd.DataFrame, settings: PatternsSettings
) -> dict[Table, pd.DataFrame]:
    """From employer_flows, employer_turnover and employer_year_totals, as stored or as published."""
    found = balances(settings, flows=flows, years=years)
    balance, partners = (
        found[name].to_pandas().rename(columns=AS_EMPLOYER) for name in ("region_years", "region_partners")
    )
    rows = turnover[turnover["employer_id"] != POOLED].merge(balance, "left", on=["year", "employer_id"])
    change = rows["hires"] - rows["departures"]
    mean_headcount = rows["headcount"] + change / 2
    rows = rows.fillna({"inflow": 0, "outflow": 0}).assign(
        net_flow=change,
        attrition_rate=rows["departures"] / mean_headcount.where(mean_headcount > 0),
        status=rows["year"].map(years.set_index("year")["status"]),
    )
    history = FlowHistory.from_tables(flows, years, NO_REGIONS, ("complete", "provisional"))
    peers, _ = compare_regions(history, settings.model_copy(update={"all_pairs": 0}), MOST_COMPARED)
    return {
        tables.EMPLOYER_YEARS: rows[tables.EMPLOYER_YEARS.names],
        tables.EMPLOYER_PARTNERS: partners,
        tables.EMPLOYER_SIMILARITY: peers.rename(columns=AS_EMPLOYER),
    }
