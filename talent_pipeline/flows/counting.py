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
CELL = "year, origin, destination"
PART = "part-00000.parquet"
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


def prepare(connection: duckdb.DuckDBPyConnection, moves: str) -> None:
    """Readies a table of moves for `counts_sql`. Few people move twice in a year, and only they can repeat a cell."""
    again = f"SELECT person, year FROM {moves} WHERE NOT is_first"
    connection.execute(f"CREATE TABLE several AS FROM {moves} SEMI JOIN ({again}) USING (person, year)")


def counts_sql(moves: str, cell: str, where: str = "true") -> str:
    """COUNTS by the SELECT list `cell`, in a third of the time: the people are the moves less the repeats."""
    return f"""
        SELECT * EXCLUDE (units, extra, first),
            from_units(sum(units)) AS flow, sum(extra)::BIGINT AS people, count(*) FILTER (first) AS first_moves
        FROM (
            SELECT {cell}, to_units(weight) AS units, 1 AS extra, is_first AS first FROM {moves} WHERE {where}
            UNION ALL
            SELECT {cell}, 0, count(DISTINCT person) - count(*), false FROM several WHERE {where} GROUP BY ALL
        )
        GROUP BY ALL"""


def count_moves(careers: Mapping[Table, Stored], settings: FlowsSettings, scratch: Path) -> Output:
    """`careers` holds `tables.FROM_CAREERS`. Spilled rows, and the file of `segment_flows`, go to `scratch`."""
    with limited_connection(settings.memory_limit, scratch) as connection:
        for table in tables.FROM_CAREERS:
            register(connection, table.name, careers[table])
        (dump,) = connection.table("career_dump").to_arrow_table().to_pylist()
        places, regions = (connection.table(name).df() for name in ("career_places", "career_regions"))
        refuse_unplaced(places)
        define_units(connection, "moves")
        prepare(connection, "moves")
        flows, returns = (
            connection.sql(counts_sql("moves", CELL, where)).to_arrow_table().to_pandas()
            for where in ("true", "is_return")
        )
        segments = save_segments(connection, dump, scratch / "segment_flows")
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
    return judge_years(flows, settings, dump["as_of"])


def save_segments(connection: duckdb.DuckDBPyConnection, dump: Mapping[str, Any], folder: Path) -> Stored:
    """The rows of `segment_flows`. They can be as many as the moves, so they go to a file."""
    columns = {name: name for name in dump["title_segments"]}
    columns |= {name: f"segments[{number}]" for number, name in enumerate(dump["segments"], 1)}
    if not columns:
        return pd.DataFrame(columns=tables.SEGMENT_FLOWS.names)
    values = "coalesce(to_{0}, '(not given)') AS value, coalesce(from_{0}, '(not given)') AS from_value"
    rows = " UNION ALL ".join(
        f"SELECT *, {literal(segment)} AS segment FROM ({counts_sql('moves', f'{CELL}, {values.format(column)}')})"
        for segment, column in columns.items()
    )
    folder.mkdir(exist_ok=True)
    table = tables.SEGMENT_FLOWS
    connection.sql(f"SELECT {table.typed_columns} FROM ({rows}) {table.order_sql}").write_parquet(str(folder / PART))
    return folder
