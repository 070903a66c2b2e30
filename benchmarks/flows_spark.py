"""Spark against DuckDB, on a standalone master with two workers on loopback. The Spark tests use the same cluster."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.flows import lake_with
from benchmarks.harness import show
from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.flows.tables import MOVES
from talent_pipeline.lake.engine import connect, register
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.table import Table
from talent_pipeline.simulate import careers

HOST = "127.0.0.1"
START_SECONDS = 180
SIZE = 2_000_000
SPARK = """[flows]
engine = "spark"
spark_master = "{}"
spark_options = {{ "spark.sql.shuffle.partitions" = "4", "spark.driver.host" = "127.0.0.1" }}
"""


def run(data: Path) -> None:
    """Wall seconds. Spark's include starting its driver and executors."""
    rows = []
    with tempfile.TemporaryDirectory() as name, standalone_cluster(Path(name)) as master:
        baseball = lake_with(Path(name, "baseball"), careers=data / "careers" / "baseball.csv.gz")
        simulated = lake_with(Path(name, "simulated"))
        careers.write(simulated.raw, SIZE, seed=3)
        for label, lake in (("baseball", baseball), ("simulated", simulated)):
            start = time.perf_counter()
            local = in_memory(lake_flows(lake))
            middle = time.perf_counter()
            (lake.root / "pipeline.toml").write_text(SPARK.format(master))
            spread = lake_flows(lake_with(lake.root))
            seconds = {"duckdb_s": middle - start, "spark_s": time.perf_counter() - middle}
            rows.append({"input": label, "rows": local.input_rows, "identical": same_outputs(local, spread), **seconds})
    show(rows)
    small, large = rows
    extra = (large["spark_s"] - small["spark_s"]) / (large["rows"] - small["rows"]) * 1e6
    print(f"Each further million records costs Spark {extra:.1f} s on two workers of one core.")


@contextmanager
def standalone_cluster(folder: Path) -> Iterator[str]:
    """The master's address, once both workers have registered."""
    from pyspark.find_spark_home import _find_spark_home

    home = _find_spark_home()
    environment = {
        **os.environ,
        "SPARK_HOME": home,
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    address = f"spark://{HOST}:{port}"

    with ExitStack() as running:

        def start(name: str, role: str, ready: str, *arguments: object) -> None:
            command = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", HOST, "--webui-port", 0]
            log = folder / f"{name}.log"
            with log.open("wb") as output:
                process = subprocess.Popen(
                    [*map(str, [*command, *arguments])], env=environment, stdout=output, stderr=subprocess.STDOUT
                )
            running.callback(process.wait)
            running.callback(process.terminate)
            deadline = time.monotonic() + START_SECONDS
            while ready not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Spark's {name} did not start:\n{log.read_text()}")
                time.sleep(0.2)

        start("master", "master.Master", "New state: ALIVE", "--port", port)
        for name in ("worker-1", "worker-2"):
            sizes = ("--cores", 1, "--memory", "2g", "--work-dir", folder / name)
            start(name, "worker.Worker", "Successfully registered", *sizes, address)
        yield address


def in_memory(output: Output) -> Output:
    """The next run in that lake would replace the file of moves."""
    return replace(output, tables={**output.tables, MOVES: pd.read_parquet(output.tables[MOVES])})


def same_outputs(one: Output, other: Output) -> bool:
    """Whether all tables, the accounting and the rejects are identical."""
    with connect() as connection:

        def ordered(output: Output, table: Table) -> list[tuple[object, ...]]:
            register(connection, "given", output.tables[table])
            columns = "* EXCLUDE (person)" if table is MOVES else "*"  # the engines number people differently
            return connection.sql(f"SELECT {columns} FROM given ORDER BY ALL").fetchall()

        tables = all(ordered(one, table) == ordered(other, table) for table in one.tables)
    return tables and one.accounting == other.accounting and pd.DataFrame(one.rejects).equals(other.rejects)
