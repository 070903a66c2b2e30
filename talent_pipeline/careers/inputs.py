"""The lake's careers, ready-made flows and region list, opened as the settings ask."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from talent_pipeline.careers.derive import career_flows
from talent_pipeline.careers.engine import DuckDBEngine, Engine, limited_connection
from talent_pipeline.careers.layouts.flows import read_flows
from talent_pipeline.careers.layouts.jobs import load_jobs
from talent_pipeline.careers.layouts.regions import read_regions
from talent_pipeline.errors import InputError
from talent_pipeline.flows.ready_made import ready_made_flows
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.scan import Loaded


def lake_flows(lake: Lake) -> Output:
    """The flow tables. The caller holds the lake's lock."""
    counts = lake.raw_files("flows")
    if counts and lake.raw_files("careers"):
        raise InputError("raw/careers and raw/flows both hold files. A lake takes one or the other: move one set out.")
    regions = own_regions(lake)
    listed = regions.frame if regions else None
    if counts:
        output = ready_made_flows(read_flows(counts, lake.settings.input), lake.settings.flows, listed)
    else:
        scratch = lake.state / "careers"
        shutil.rmtree(scratch, ignore_errors=True)  # a killed run leaves its spilled rows
        scratch.mkdir(mode=0o700)
        with open_careers(lake, scratch, lake.settings.flows.engine) as (engine, loaded):
            output = career_flows(engine, loaded, lake.settings, listed)
    if regions:
        output.rejects = pd.concat([output.rejects, regions.rejects])
    return output


def own_regions(lake: Lake) -> Rows | None:
    files = lake.raw_files("regions")
    return read_regions(files, lake.settings.input) if files else None


@contextmanager
def open_careers(lake: Lake, private: Path, engine: str = "duckdb") -> Iterator[tuple[Engine, Loaded]]:
    """Unpacked copies and spilled rows go to a folder inside `private`, and are gone afterwards."""
    settings, paths = lake.settings, lake.raw_files("careers")
    with tempfile.TemporaryDirectory(dir=private) as folder:
        scratch = Path(folder)
        if engine == "duckdb":
            with limited_connection(settings.flows.memory_limit, scratch) as connection:
                loaded = load_jobs(
                    connection, paths, settings.input, scratch, settings.flows.segments, settings.flows.as_written
                )
                yield DuckDBEngine(connection), loaded
            return
        if not (find_spec("pyspark") and find_spec("sqlglot")):
            raise InputError('engine = "spark" needs the extra. In the checkout, run: pip install ".[spark]"')
        from talent_pipeline.careers.spark import SparkEngine, spark_session
        from talent_pipeline.careers.spark_reading import read_on_spark

        with spark_session(settings.flows, scratch) as session:
            yield SparkEngine(session, scratch), read_on_spark(session, paths, settings, scratch)
