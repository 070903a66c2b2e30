"""A look at a table's first values, for what its column names leave open."""

from collections.abc import Sequence
from itertools import islice

import duckdb

from talent_pipeline.lake.engine import connect
from talent_pipeline.reading.outline import split
from talent_pipeline.reading.source import Source

ROWS = 1_000


def sample(source: Source, positions: Sequence[int]) -> list[list[str]]:
    """For each of these columns, the first rows' cells, "" where empty. A damaged file is left for the scan."""
    if source.dialect:
        with source.path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            lines = list(islice(stream, source.dialect.skip, source.dialect.skip + ROWS))
        rows = [row.cells for row in split(lines, source.dialect.separator) if len(row.cells) >= len(source.columns)]
        return [[row[position] for row in rows] for position in positions]
    try:
        with connect() as con:
            cells = ", ".join(source.text(position) for position in positions)
            found = con.sql(f"SELECT {cells} FROM {source.scan} LIMIT {ROWS}").fetchall()
    except duckdb.Error:
        found = []
    return [[row[index] or "" for row in found] for index in range(len(positions))]
