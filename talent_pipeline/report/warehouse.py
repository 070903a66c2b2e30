"""The reports' only source: a report can show nothing that the warehouse hides."""

from functools import cached_property
from typing import Any

import duckdb
import pandas as pd


class Warehouse:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def rows(self, query: str, *parameters: object) -> pd.DataFrame:
        return self.connection.execute(query, parameters).df()

    def value(self, query: str, *parameters: object) -> Any:
        row = self.connection.execute(query, parameters).fetchone()
        return row and row[0]

    def has(self, table: str) -> bool:
        return bool(self.value(f"SELECT count(*) FROM {table}"))

    @cached_property
    def min_cell(self) -> int:
        return int(self.value("SELECT max(min_cell) FROM pipeline_status"))

    @cached_property
    def year(self) -> int | None:
        """The year of the headlines: the last complete one."""
        return self.value("SELECT max(year) FROM years WHERE status = 'complete'")

    def simulated(self, *groups: str) -> bool:
        return bool(self.value("SELECT bool_or(simulated) FROM pipeline_status WHERE asset_group IN ?", groups))

    def staleness(self, *groups: str) -> list[str]:
        """A caution for each group whose figures are not those of its present input."""
        stale = self.rows(
            "SELECT asset_group, min(status), bool_or(withheld) FROM pipeline_status "
            "WHERE asset_group IN ? AND status IN ('failed', 'out of date') GROUP BY 1 ORDER BY 1",
            groups,
        )
        return [
            (f"The last run of {group} failed. " if status == "failed" else f"The {group} results are out of date. ")
            + ("Those of an earlier dump are left out. " if withheld else "Any figures are from its last good run. ")
            + f"`talent-pipeline run {group}` renews them."
            for group, status, withheld in stale.itertuples(index=False)
        ]
