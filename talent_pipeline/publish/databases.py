"""Building restricted.duckdb and warehouse.duckdb from the parquet store, and swapping both in."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

import duckdb
import pandas as pd

from talent_pipeline.catalog import TABLES
from talent_pipeline.lake.engine import connect, literal
from talent_pipeline.lake.receipts import receipt, stage_receipt
from talent_pipeline.lake.stamp import read_stamp, simulated_assets
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.table import Column, Table
from talent_pipeline.lake.tables import STATUS
from talent_pipeline.lake.transaction import transaction
from talent_pipeline.lake.versions import code_version, digest
from talent_pipeline.publish import disclosure
from talent_pipeline.publish.status import pipeline_status

log = logging.getLogger(__name__)

REGION_COLUMNS = {
    "region_id": "region_name",
    "origin": "origin_name",
    "destination": "destination_name",
    "other_id": "other_name",
    "partner_id": "partner_name",
}


def publish(lake: Lake, steps: Sequence[Step]) -> str:
    """Builds both databases, unless they are up to date, and returns their edition. The caller holds the lock."""
    if not is_published(lake, steps):
        log.info("Building the databases.")
        build_databases(lake, steps, pipeline_status(lake, steps))
    return receipt(lake, "published")


def is_published(lake: Lake, steps: Sequence[Step]) -> bool:
    built = lake.warehouse.exists() and lake.restricted.exists()
    return built and receipt(lake, "published") == edition(lake, steps, pipeline_status(lake, steps))


def edition(lake: Lake, steps: Sequence[Step], status: pd.DataFrame) -> str:
    stamps = [read_stamp(lake, step.name).model_dump_json() for step in steps]
    return digest([stamps, status.to_csv(), lake.settings.publish.model_dump(), code_version("publish/databases.py")])


def build_databases(lake: Lake, steps: Sequence[Step], status: pd.DataFrame) -> None:
    """Every declared table is there, empty if it has no input, so that dashboards keep working."""
    min_cell, simulated, tables = lake.settings.publish.min_cell, simulated_assets(lake), list(TABLES.values())
    withheld = [table for step, out in zip(steps, status["withheld"], strict=True) if out for table in step.tables]
    with transaction(lake.root) as change, connect() as connection:
        attach(connection, "restricted", change.stage(lake.restricted))
        attach(connection, "warehouse", change.stage(lake.warehouse, shared=True))
        change.remove(*(Path(f"{database}.wal") for database in (lake.restricted, lake.warehouse)))  # else replayed
        stage_receipt(change, lake, "published", edition(lake, steps, status))

        connection.register("status", status)
        connection.execute("BEGIN")
        for table in tables:
            source = table.empty_sql  # a column declared since the files were written is null
            if table is STATUS:
                source = "FROM status"
            elif files := ", ".join(map(literal, lake.files(table))):
                source += (
                    f" UNION ALL BY NAME FROM read_parquet([{files}], union_by_name = true, hive_partitioning = 0)"
                )
            create(connection, "restricted", table, f"FROM ({source})", simulated)
        name_regions(connection, "restricted", tables)
        connection.execute("COMMIT; USE memory; SET search_path = 'memory.main,restricted.main'")
        for table in withheld:  # the queries below find this empty table first
            connection.execute(f"CREATE TABLE {table.name} AS {table.empty_sql}")

        disclosure.prepare(connection, min_cell)
        shared = sorted((t for t in tables if t.access == "shared"), key=build_order)
        connection.execute("BEGIN")
        for table in shared:
            query = f"{table.empty_sql} UNION ALL BY NAME ({disclosure.shared_query(table, min_cell)}\n)"
            create(connection, "warehouse", table, f"FROM ({query}) {table.order_sql}", simulated)
        name_regions(connection, "warehouse", shared)
        connection.execute("COMMIT; USE memory; DETACH restricted; DETACH warehouse")


def build_order(table: Table) -> int:
    return disclosure.FIRST.index(table.name) if table.name in disclosure.FIRST else len(disclosure.FIRST)


def attach(connection: duckdb.DuckDBPyConnection, name: str, path: Path) -> None:
    """In the storage format that BI tools' older drivers open."""
    connection.execute(f"ATTACH {literal(path)} AS {name} (TYPE duckdb, STORAGE_VERSION 'v1.0.0')")


def create(
    connection: duckdb.DuckDBPyConnection, database: str, table: Table, source: str, simulated: Collection[str]
) -> None:
    name = f"{database}.{table.name}"
    connection.execute(f"CREATE TABLE {name} AS SELECT {table.typed_columns} {source}")
    label = "SIMULATED DATA. " if table.name in simulated else ""
    comment(connection, "TABLE", name, label + table.description, table.columns)


def name_regions(connection: duckdb.DuckDBPyConnection, database: str, tables: Sequence[Table]) -> None:
    """Adds a view `<table>_named` for each shared table that refers to regions."""
    connection.execute(f"USE {database}")
    for table in tables:
        keys = [name for name in table.names if name in REGION_COLUMNS]
        if keys and table.access == "shared" and table.name != "regions":
            names = [Column(REGION_COLUMNS[key], "VARCHAR", f"The name that belongs to {key}.") for key in keys]
            select = ", ".join(f"r{i}.name AS {column.name}" for i, column in enumerate(names))
            joins = " ".join(f"LEFT JOIN regions AS r{i} ON r{i}.region_id = t.{key}" for i, key in enumerate(keys))
            view = f"{table.name}_named"
            connection.execute(f"CREATE VIEW {view} AS SELECT t.*, {select} FROM {table.name} AS t {joins}")
            comment(connection, "VIEW", view, f"{table.name}, with the regions' names.", (*table.columns, *names))


def comment(connection: duckdb.DuckDBPyConnection, kind: str, name: str, text: str, columns: Sequence[Column]) -> None:
    statements = [f'COMMENT ON COLUMN {name}."{column.name}" IS {literal(column.meaning)}' for column in columns]
    connection.execute(";".join([f"COMMENT ON {kind} {name} IS {literal(text)}", *statements]))
