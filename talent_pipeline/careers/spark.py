"""Spark as the engine: the same SQL, transpiled."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import sqlglot
from pyspark.sql import SparkSession

from talent_pipeline.careers.statements import Statement
from talent_pipeline.errors import InputError
from talent_pipeline.flows.settings import FlowsSettings
from talent_pipeline.lake.engine import connect

log = logging.getLogger(__name__)

OPTIONS = {
    "spark.ui.enabled": "false",  # it has no login, and its plans and errors may quote rows
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
}
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


class SparkEngine:
    max_rejects: int | None = 100_000

    def __init__(self, session: SparkSession, scratch: Path) -> None:
        self.session = session
        self.scratch = scratch

    def put(self, name: str, rows: pa.Table) -> None:
        self.session.createDataFrame(rows).hint("broadcast").createOrReplaceTempView(name)

    def run(self, statements: Sequence[Statement]) -> None:
        for step in statements:
            rows = self.session.sql(transpiled(step.select, ordered=False))
            if step.kind == "TABLE":  # files outlive an executor, and keep later plans small where a cache would not
                folder = f"file:{self.scratch / step.name}"
                rows.write.parquet(folder)
                rows = self.session.read.schema(rows.schema).parquet(folder)
            rows.createOrReplaceTempView(step.name)

    def fetch(self, select: str) -> pa.Table:
        return self.session.sql(transpiled(select)).toArrow()

    def save(self, select: str, file: Path) -> None:
        self.run([Statement(file.stem + "_parts", select, "TABLE")])
        with connect() as connection:
            connection.read_parquet(str(self.scratch / f"{file.stem}_parts" / "*.parquet")).write_parquet(str(file))

    def run_by_person(self, statements: Sequence[Statement], keep: Sequence[str]) -> None:
        """Spark deals people out by itself, so there is one batch."""
        self.run([Statement("batch", "SELECT * FROM coded", "TABLE"), *statements])


def transpiled(select: str, ordered: bool = True) -> str:
    """`select` in Spark's dialect. A step's ORDER BY only serves DuckDB's streaming, and would cost a shuffle."""
    query = sqlglot.parse_one(select, read="duckdb")
    if not ordered:
        query.set("order", None)
    return query.sql("spark", unsupported_level=sqlglot.ErrorLevel.RAISE)


@contextmanager
def spark_session(settings: FlowsSettings, scratch: Path) -> Iterator[SparkSession]:
    address = settings.spark_master
    log.info("Connecting to Spark at %s.", address.partition(";")[0])  # a Connect address may end in a token
    if address.startswith("sc://"):
        builder = SparkSession.Builder().remote(address).config(map={**settings.spark_options})
    else:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        local = {**LOOPBACK, "spark.local.dir": str(scratch)}  # shuffle files hold people's rows
        options = {**OPTIONS, **(local if address.startswith("local") else {}), **settings.spark_options}
        builder = SparkSession.Builder().master(address).appName("talent-pipeline").config(map={**options})
    try:
        session = builder.getOrCreate()
    except Exception as error:  # Py4J, gRPC and PySpark each have their own
        raise InputError(
            f"Spark did not start. Check `spark_master` under [flows], and that Java 17 or later is installed. "
            f"Spark says: {str(error)[:300]}"
        ) from None
    try:
        yield session
    finally:
        session.stop()
