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

    -- Few people take one corridor twice. Finding them by a hash costs far less than counting everyone apart.
    CREATE TABLE repeats AS
    WITH again AS (SELECT hash(person, origin, destination) AS mark FROM moves GROUP BY mark HAVING count(*) > 1),
    taken AS (
        SELECT *, lag(year) OVER (PARTITION BY person, origin, destination ORDER BY year) AS year_before
        FROM moves SEMI JOIN again ON hash(person, origin, destination) = mark
    )
    SELECT first_year, last_year, origin, destination, count(*) AS repeats
    FROM taken JOIN spans USING (year) WHERE year_before BETWEEN first_year AND year - 1
    GROUP BY ALL;

    SET threads = 1;  -- sums of fractions then come out the same in every run
    WITH sums AS (
        SELECT first_year, last_year, origin, destination, sum(flow) AS flow, sum(people) AS people
        FROM flows JOIN spans USING (year) GROUP BY ALL
    )
    SELECT sums.* REPLACE ((people - coalesce(repeats, 0))::BIGINT AS people)
    FROM sums LEFT JOIN repeats USING (first_year, last_year, origin, destination)
"""


def count_periods(flows: Stored, moves: Stored, memory_limit: str, private: Path | None = None) -> pa.Table:
    """`moves` tell who is counted in several years; without any, nobody is. What spills goes to `private`."""
    with TemporaryDirectory(dir=private) as scratch, limited_connection(memory_limit, Path(scratch)) as connection:
        register(connection, "flows", flows)
        register(connection, "moves", moves)
        return connection.sql(PERIODS).to_arrow_table()
