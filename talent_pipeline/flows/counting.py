"""Moves to yearly flows between regions, in all and by segment."""

import logging
from collections.abc import Mapping
from pathlib import Path

import duckdb
import pandas as pd

from talent_pipeline.flows import tables
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import judge_years
from talent_pipeline.lake.engine import limited_connection, literal, register
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Stored, Table

log = logging.getLogger(__name__)

WEIGHT_UNIT = 1_000_000  # weights are summed as whole millionths, so that the order of adding cannot change a total
COUNTS = f"""
    sum(cast(weight * {WEIGHT_UNIT} AS BIGINT)) / {WEIGHT_UNIT} AS flow,
    count(DISTINCT person) AS people,
    count(*) FILTER (is_first) AS first_moves
"""


def count_moves(careers: Mapping[Table, Stored], settings: FlowsSettings, scratch: Path) -> Output:
    """`careers` holds `tables.FROM_CAREERS`. What does not fit in memory spills to `scratch`."""
    with limited_connection(settings.memory_limit, scratch) as connection:
        for table in tables.FROM_CAREERS:
            register(connection, table.name, careers[table])
        (dump,) = connection.table("career_dump").to_arrow_table().to_pylist()
        flows = connection.sql(f"SELECT year, origin, destination, {COUNTS} FROM moves GROUP BY ALL").df()
        if flows.empty:
            log.warning("Nobody in these careers moves, so there are no flows.")
        regions = connection.table("career_regions").df()
        results = {
            tables.FLOWS: flows,
            tables.YEARS: judge_years(flows, settings, dump["unfinished_from"]),
            tables.REGIONS: regions,
            tables.PLACES: connection.table("career_places").df(),
            tables.SEGMENT_FLOWS: segment_flows(connection, dump["segments"]),
        }
    return Output(
        results, metadata={"as_of": dump["as_of"], "region_level": dump["region_level"], "regions": len(regions)}
    )


def segment_flows(connection: duckdb.DuckDBPyConnection, segments: list[str]) -> pd.DataFrame:
    queries = [
        f"""SELECT year, {literal(segment)} AS segment, coalesce(to_segments[{number}], '(not given)') AS value,
            origin, destination, {COUNTS} FROM moves GROUP BY ALL"""
        for number, segment in enumerate(segments, 1)
    ]
    return connection.sql(" UNION ALL ".join(queries) or tables.SEGMENT_FLOWS.empty_sql).df()
