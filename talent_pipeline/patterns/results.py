"""The pattern tables, from the flow tables."""

from collections.abc import Mapping

import pandas as pd

from talent_pipeline.flows.tables import FLOWS, RESIDENTS, RETURN_FLOWS, SEGMENT_FLOWS, YEARS
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Stored, Table
from talent_pipeline.patterns import tables
from talent_pipeline.patterns.balance import balances
from talent_pipeline.patterns.settings import PatternsSettings

READS = (FLOWS, YEARS, RESIDENTS, SEGMENT_FLOWS, RETURN_FLOWS)
BALANCES = (tables.REGION_YEARS, tables.REGION_PARTNERS, tables.REGION_SEGMENTS, tables.PATTERN_YEARS)
NEIGHBOURS = (tables.REGION_SIMILARITY, tables.REGION_CLUSTERS)


def gains(flows: Mapping[Table, Stored], settings: PatternsSettings) -> Output:
    """BALANCES, from READS."""
    results = balances(settings, **{table.name: rows for table, rows in flows.items()})
    return Output({table: results[table.name] for table in BALANCES})


def peers(flows: pd.DataFrame, years: pd.DataFrame, regions: pd.DataFrame, settings: PatternsSettings) -> Output:
    from talent_pipeline.flows.matrices import FlowHistory  # SciPy, which the definitions need not load
    from talent_pipeline.patterns.similarity import compare_regions

    history = FlowHistory.from_tables(flows, years, regions, ("complete", "provisional"))
    return Output(dict(zip(NEIGHBOURS, compare_regions(history, settings), strict=True)))
