"""Flows over fixed blocks of years and over all years, between regions or between employers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from talent_pipeline.lake.engine import limited_connection, register
from talent_pipeline.lake.table import Stored

# Periods that a reader could choose freely would differ by single years, and so give each year's small cells back.
BLOCK_YEARS = 5

PERIODS = f"""
    CREATE TABLE spans AS
    WITH years AS (SELECT DISTINCT year FROM flows)
    SELECT year, min(year) OVER block AS first_year, max(year) OVER block AS last_year FROM years
    WINDOW block AS (PARTITION BY year // {BLOCK_YEARS})
    UNION
    SELECT year, min(year) OVER (), max(year) OVER () FROM years;

    WITH sums AS (
        SELECT first_year, last_year, origin, destination, sum(flow ORDER BY year) AS flow, sum(people) AS at_most
        FROM flows JOIN spans USING (year) GROUP BY ALL
    ),
    movers AS (
        SELECT first_year, last_year, origin, destination, count(*) AS people
        FROM (SELECT DISTINCT first_year, last_year, origin, destination, person FROM moves JOIN spans USING (year))
        GROUP BY ALL
    )
    SELECT first_year, last_year, origin, destination, flow, coalesce(people, at_most)::BIGINT AS people
    FROM sums LEFT JOIN movers USING (first_year, last_year, origin, destination)
"""


def count_periods(flows: Stored, moves: Stored, memory_limit: str, private: Path | None = None) -> pa.Table:
    """`moves` tell the distinct people; without any, the years' people are added up. What spills goes to `private`."""
    with TemporaryDirectory(dir=private) as scratch, limited_connection(memory_limit, Path(scratch)) as connection:
        register(connection, "flows", flows)
        register(connection, "moves", moves)
        return connection.sql(PERIODS).to_arrow_table()
