"""The reports' only source: a report can show nothing that the warehouse hides."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import duckdb
import pandas as pd

from talent_pipeline.lake.store import Lake


class Warehouse:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def execute(self, query: str, parameters: dict[str, object]) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(query, {name: v for name, v in parameters.items() if f"${name}" in query})

    def rows(self, query: str, **parameters: object) -> pd.DataFrame:
        return self.execute(query, parameters).df()

    def row(self, query: str, **parameters: object) -> Any:
        """The first row, with its columns as attributes and None for null; None without rows."""
        result = self.execute(query, parameters)
        names, values = [column[0] for column in result.description], result.fetchone()
        return values and SimpleNamespace(**dict(zip(names, values, strict=True)))

    def value(self, query: str, **parameters: object) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row and row[0]

    def has(self, table: str) -> bool:
        return bool(self.value(f"SELECT 1 FROM {table} LIMIT 1"))

    @cached_property
    def min_cell(self) -> int:
        return int(self.value("SELECT max(min_cell) FROM pipeline_status"))

    @property
    def about(self) -> str:
        """Goes before a sum, which is rounded."""
        return "about " if self.min_cell > 1 else ""

    @property
    def rule(self) -> str:
        if self.min_cell == 1:
            return "min_cell is 1: nothing is hidden, and a figure may describe one person."
        return (
            f"Counts of fewer than {self.min_cell} people are hidden (–). Totals include them, rounded at random to "
            f"a multiple of {self.min_cell} people, so they may not add up exactly."
        )

    def simulated(self, *groups: str) -> bool:
        query = "SELECT bool_or(simulated) FROM pipeline_status WHERE asset_group IN $groups"
        return bool(self.value(query, groups=groups))

    def behind(self, *groups: str) -> list[str]:
        """A caution for each group whose figures are not those of its present input."""
        stale = self.rows(
            "SELECT asset_group, min(status), bool_or(withheld) FROM pipeline_status "
            "WHERE asset_group IN $groups AND status IN ('failed', 'out of date') GROUP BY 1 ORDER BY 1",
            groups=groups,
        )
        return [
            (f"The last run of {group} failed. " if status == "failed" else f"The {group} results are out of date. ")
            + ("Those of an earlier dump are left out. " if withheld else "Any figures are from its last good run. ")
            + f"`talent-pipeline run {group}` renews them."
            for group, status, withheld in stale.itertuples(index=False)
        ]


@contextmanager
def open_warehouse(lake: Lake) -> Iterator[Warehouse]:
    with lake.open_warehouse() as connection:
        yield Warehouse(connection)
