"""A few rows of each table for Dagster's UI, which has no login and so shows the warehouse's rows only."""

import json
from typing import Any

from talent_pipeline.catalog import TABLES
from talent_pipeline.lake.store import Lake

ROWS = 8


def previews(lake: Lake) -> dict[str, list[dict[str, Any]]]:
    """By table, for those that have rows. Values are numbers, text or None."""
    with lake.open_warehouse() as connection:
        shared = [name for name, table in TABLES.items() if table.access == "shared"]
        query = " UNION ALL ".join(
            f"SELECT '{name}', to_json(t) FROM (FROM {name} LIMIT {ROWS}) AS t" for name in shared
        )
        found: dict[str, list[dict[str, Any]]] = {}
        for name, row in connection.execute(query).fetchall():
            rounded = json.loads(row, parse_float=lambda text: round(float(text), 4), parse_constant=lambda _: None)
            found.setdefault(name, []).append(rounded)
    return found
