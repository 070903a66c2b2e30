"""What runs the careers SQL, and DuckDB as the default for it."""

import logging
import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import duckdb
import pyarrow as pa

from talent_pipeline.careers.statements import Statement
from talent_pipeline.lake.engine import literal

log = logging.getLogger(__name__)

BATCH_ROWS = 500_000
PRESORTED = re.compile(r"(WINDOW (?:backwards|onwards|so_far) AS \()PARTITION BY .*?((?:ROWS UNBOUNDED PRECEDING)?\))")


class Engine(Protocol):
    """Holds the view `records`, and whatever is put or run."""

    max_rejects: int | None  # how many rejected rows to fetch and list; the others are only counted

    def put(self, name: str, rows: pa.Table) -> None: ...

    def run(self, statements: Sequence[Statement]) -> None: ...

    def fetch(self, select: str) -> pa.Table: ...

    def save(self, select: str, file: Path) -> None:
        """Writes the rows to one parquet file, without holding them in memory."""

    def run_by_person(self, statements: Sequence[Statement], keep: Sequence[str]) -> None:
        """Runs `statements` with `batch` standing for whole people from `coded`, until all have had their turn.

        Afterwards each name in `keep` holds the rows of all batches.
        """


class DuckDBEngine:
    max_rejects: int | None = None

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def put(self, name: str, rows: pa.Table) -> None:
        self.connection.from_arrow(rows).create(name)

    def run(self, statements: Sequence[Statement]) -> None:
        for step in statements:
            self.connection.execute(f"CREATE {step.kind} {step.name} AS {step.select}")

    def fetch(self, select: str) -> pa.Table:
        return self.connection.sql(select).to_arrow_table()

    def save(self, select: str, file: Path) -> None:
        self.connection.execute(f"COPY ({select}) TO {literal(file)}")

    def run_by_person(self, statements: Sequence[Statement], keep: Sequence[str]) -> None:
        """A streamed window uses one thread, so batches run side by side. Their size also bounds each sort."""
        rows, threads = self.connection.sql("SELECT count(*), current_setting('threads') FROM records").fetchall()[0]
        count = threads * math.ceil(rows / BATCH_ROWS / threads) if rows > BATCH_ROWS / 10 else 1
        hand = f"cast(hash(person_id) % {count} AS INTEGER) AS hand"
        self.connection.execute(f"CREATE TABLE dealt AS SELECT *, {hand} FROM coded ORDER BY hand")

        def run_batch(number: int) -> None:
            with self.connection.cursor() as cursor:
                for step in [Statement("batch", f"FROM dealt WHERE hand = {number}"), *statements]:
                    cursor.execute(f"CREATE TEMPORARY {step.kind} {step.name} AS {streamed(step.select)}")
                for name in keep:
                    cursor.execute(f"CREATE TABLE {name}_{number} AS FROM {name}")

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run_batch, range(count)))
        self.connection.execute("DROP TABLE dealt")
        self.run([Statement(name, " UNION ALL ".join(f"FROM {name}_{n}" for n in range(count))) for name in keep])


def streamed(select: str) -> str:
    """Drops PARTITION BY and ORDER BY from the windows whose input is already in that order.

    DuckDB would sort again for each of them. It keeps row order through filters and windows that have neither clause.
    """
    return PRESORTED.sub(r"\1\2", select)
