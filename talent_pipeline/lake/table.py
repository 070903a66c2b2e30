"""How a table is declared. Its parquet schema, checks, comments and place in the databases follow from this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd
import pyarrow as pa

Rows: TypeAlias = pd.DataFrame | pa.Table
Stored: TypeAlias = Rows | Path  # a parquet file or a folder of them, for rows that may not fit in memory


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # a DuckDB type
    meaning: str


@dataclass(frozen=True)
class Table:
    """A table of the lake.

    key: the columns that tell rows apart. Rows are stored in this order.
    access: `personal` rows describe single people, and `restricted` rows may (raw text, say). Only `shared` tables
        reach the warehouse.
    yearly: stored as one file per value of its `year` column, and partitioned by year in Dagster.
    shared_sql: the SELECT that makes the warehouse's copy. It reads the unsuppressed tables by name and may
        use `$min_cell`. Columns that it leaves out are null in the warehouse.
    """

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    access: Literal["personal", "restricted", "shared"] = "restricted"
    yearly: bool = False
    shared_sql: str | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def typed_columns(self) -> str:
        """A SELECT list that gives the declared columns, in order and with their types."""
        return ", ".join(f'cast("{c.name}" AS {c.type}) AS "{c.name}"' for c in self.columns)

    @property
    def empty_sql(self) -> str:
        """A query with the table's columns and no rows."""
        return "SELECT " + ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in self.columns) + " WHERE false"

    @property
    def order_sql(self) -> str:
        return "ORDER BY " + ", ".join(f'"{name}"' for name in self.key) if self.key else ""
