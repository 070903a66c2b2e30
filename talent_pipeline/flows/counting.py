"""Moves to yearly flows between regions, in all and by segment."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.flows import tables
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.flows.years import judge_years
from talent_pipeline.lake.engine import limited_connection, literal, register
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Stored, Table

log = logging.getLogger(__name__)

NO_PLACES = (
    "The careers give no locations, so there are no flows between regions. If they have such a column, name it as "
    "`location` under [input.columns.careers] in pipeline.toml."
)
# Weights are summed as whole numbers of a small unit, so that the order of adding cannot change a total.
WEIGHT_DIGITS = 10  # that the largest weight keeps
COUNTS = """
    from_units(sum(to_units(weight))) AS flow,
    count(DISTINCT person) AS people,
    count(*) FILTER (is_first) AS first_moves
"""


def define_units(connection: duckdb.DuckDBPyConnection, table: str) -> float:
    """Defines the macros to_units and from_units for the table's weights, and returns the units in a weight of 1."""
    ((largest,),) = connection.sql(f"SELECT max(weight) FROM {table}").fetchall()
    scale = 10.0 ** (WEIGHT_DIGITS - math.ceil(math.log10(largest or 1)))
    connection.execute(f"CREATE MACRO to_units(weight) AS cast(weight * {scale:e} AS BIGINT)")
    connection.execute(f"CREATE MACRO from_units(units) AS units / {scale:e}")
    return scale


def count_moves(careers: Mapping[Table, Stored], settings: FlowsSettings, scratch: Path) -> Output:
    """`careers` holds `tables.FROM_CAREERS`. What does not fit in memory spills to `scratch`."""
    with limited_connection(settings.memory_limit, scratch) as connection:
        for table in tables.FROM_CAREERS:
            register(connection, table.name, careers[table])
        (dump,) = connection.table("career_dump").to_arrow_table().to_pylist()
        places, regions = (connection.table(name).df() for name in ("career_places", "career_regions"))
        refuse_unplaced(places)
        define_units(connection, "moves")
        flows, returns = (
            connection.sql(f"SELECT year, origin, destination, {COUNTS} FROM moves {where} GROUP BY ALL")
            .to_arrow_table()
            .to_pandas()
            for where in ("", "WHERE is_return")
        )
        segments = connection.sql(segments_sql(dump)).to_arrow_table()
    if places.empty:
        log.warning(NO_PLACES)
    elif flows.empty:
        log.warning("Nobody in these careers moves, so there are no flows.")
    results: dict[Table, Stored] = {
        tables.FLOWS: flows,
        tables.YEARS: judged_years(flows, settings, dump),
        tables.REGIONS: regions,
        tables.PLACES: places,
        tables.SEGMENT_FLOWS: segments,
        tables.RETURN_FLOWS: returns,
    }
    return Output(
        results, metadata={"as_of": dump["as_of"], "region_level": dump["region_level"], "regions": len(regions)}
    )


def refuse_unplaced(places: pd.DataFrame) -> None:
    if len(places) and places["region_id"].isna().all():
        raise InputError(
            "No location in raw/careers names a known place. `talent-pipeline check` lists them. To take them as "
            'written, set region_level = "as-is" under [flows] in pipeline.toml.'
        )


def judged_years(flows: pd.DataFrame, settings: FlowsSettings, dump: Mapping[str, Any]) -> pd.DataFrame:
    """`dump` is the row of `career_dump`."""
    return judge_years(flows, settings, dump["unfinished_from"])


def segments_sql(dump: Mapping[str, Any]) -> str:
    columns = {name: name for name in dump["title_segments"]}
    columns |= {name: f"segments[{number}]" for number, name in enumerate(dump["segments"], 1)}
    queries = [
        f"""SELECT year, {literal(segment)} AS segment, coalesce(to_{column}, '(not given)') AS value,
            coalesce(from_{column}, '(not given)') AS from_value, origin, destination, {COUNTS}
        FROM moves GROUP BY ALL"""
        for segment, column in columns.items()
    ]
    return " UNION ALL ".join(queries) or tables.SEGMENT_FLOWS.empty_sql
