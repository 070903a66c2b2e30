"""In-memory DuckDB, where all SQL runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from pydantic import ByteSize, TypeAdapter

from talent_pipeline.errors import InputError
from talent_pipeline.lake.table import Stored

THREAD_BYTES = 250_000_000


def connect(**config: str) -> duckdb.DuckDBPyConnection:
    """A connection that never downloads an extension. `config` takes DuckDB settings such as `memory_limit`.

    It spills to disk only when given a `temp_directory`: DuckDB's default is a folder that others may read.
    """
    connection = duckdb.connect(config={"autoinstall_known_extensions": "false", "temp_directory": "", **config})
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def limited_connection(memory_limit: str, scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with connect(memory_limit=memory_limit, temp_directory=str(scratch / "spill")) as connection:
            affordable = max(TypeAdapter(ByteSize).validate_python(memory_limit) // THREAD_BYTES, 1)
            connection.execute(f"SET threads = least(current_setting('threads'), {affordable})")
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise InputError(
            f"The careers need more than `memory_limit` = {memory_limit} under [flows], or more free disk to spill to "
            f"in {scratch.parent}. DuckDB says: {str(error).splitlines()[0]}"
        ) from None


def parquet(connection: duckdb.DuckDBPyConnection, path: Path) -> duckdb.DuckDBPyRelation:
    files = sorted(path.glob("*.parquet")) if path.is_dir() else [path]
    return connection.read_parquet(list(map(str, files)), hive_partitioning=False)


def register(connection: duckdb.DuckDBPyConnection, name: str, rows: Stored) -> None:
    connection.register(name, parquet(connection, rows) if isinstance(rows, Path) else rows)


def literal(text: object) -> str:
    """`text` as a SQL string, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"
