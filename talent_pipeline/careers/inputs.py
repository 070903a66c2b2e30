"""The lake's careers, ready-made flows and region list, opened as the settings ask."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import cast

import pandas as pd

from talent_pipeline.careers.derive import derive_moves
from talent_pipeline.careers.engine import DuckDBEngine, Engine
from talent_pipeline.careers.layouts.flows import read_flows
from talent_pipeline.careers.layouts.jobs import load_jobs
from talent_pipeline.careers.layouts.regions import read_regions
from talent_pipeline.errors import InputError
from talent_pipeline.flows.counting import count_moves
from talent_pipeline.flows.history import dump_flows, record_dump
from talent_pipeline.flows.ready_made import ready_made_flows
from talent_pipeline.flows.tables import CAREER_DUMP, DUMP_FLOWS, FLOWS, FROM_CAREERS
from talent_pipeline.lake.dumps import Dump, read_dumps
from talent_pipeline.lake.engine import limited_connection
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.stamp import read_stamp
from talent_pipeline.lake.store import SIMULATED_PREFIX, Lake
from talent_pipeline.lake.table import Stored, Table
from talent_pipeline.lake.versions import digest, files_version
from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.scan import Loaded


def lake_moves(lake: Lake) -> Output:
    """The moves; none for ready-made flows. The caller holds the lake's lock."""
    if lake.raw_files("flows") and lake.raw_files("careers"):
        raise InputError("raw/careers and raw/flows both hold files. A lake takes one or the other: move one set out.")
    if not lake.raw_files("careers"):
        return Output({})
    regions, scratch = own_regions(lake), lake.state / "careers"
    shutil.rmtree(scratch, ignore_errors=True)  # a killed run leaves its spilled rows
    scratch.mkdir(mode=0o700)
    with open_careers(lake, scratch, lake.settings.flows.engine) as (engine, loaded):
        return derive_moves(engine, loaded, lake.settings, regions.frame if regions else None, scratch)


def lake_counts(lake: Lake, careers: Mapping[Table, Stored] | None = None) -> Output:
    """The flow tables, from raw/flows, or else from `careers`: by default, the stored moves."""
    regions, settings = own_regions(lake), lake.settings
    if counts := lake.raw_files("flows"):
        output = ready_made_flows(
            read_flows(counts, settings.input), settings.flows, regions.frame if regions else None
        )
    else:
        careers = careers or {table: lake.files(table)[0] for table in FROM_CAREERS}
        output = count_moves(careers, settings.flows, lake.state / "careers")
    if regions:
        output.rejects = pd.concat([output.rejects, regions.rejects])
    return output


def lake_flows(lake: Lake) -> Output:
    """The results of both steps as one, without storing them."""
    moves = lake_moves(lake)
    counts = lake_counts(lake, moves.tables)
    rejects = pd.concat([moves.rejects, counts.rejects])
    accounting, tables = moves.accounting or counts.accounting, {**moves.tables, **counts.tables}
    return replace(counts, tables=tables, rejects=rejects, accounting=accounting, input_rows=moves.input_rows)


def archived(lake: Lake, output: Output) -> Output:
    """`output` with its flows added to the history, and that as `dump_flows`."""
    settings, earlier, stamp = lake.settings, read_dumps(lake.read_history()), read_stamp(lake, "career_moves")
    files = [file for folder in ("careers", "flows", "regions") for file in lake.raw_files(folder)]
    rules: list[object] = [any(file.name.startswith(SIMULATED_PREFIX) for file in files)]
    marks, recipe, dates = [lake.version("raw/flows")], "", ""
    if not lake.raw_files("flows"):
        own, (read,) = own_regions(lake), lake.read_arrow(CAREER_DUMP).to_pylist()
        listed = own and [sorted(set(own.frame["region_id"])), settings.places.own_region_km]
        rules += [read["region_level"], listed, settings.flows.min_stay_months, settings.flows.returns]
        marks = [stamp.inputs["raw/careers"]]
        recipe, dates = stamp.recipe, read["dates_digest"]
    if any(not dump.basis for dump in earlier[-1:]):  # format 1 took one digest of all three folders
        marks.append(files_version(lake.root, files))
    flows = cast(pd.DataFrame, output.tables[FLOWS])
    today = record_dump(Dump(0, digest(rules)[:8], marks, flows, recipe, dates), earlier)
    return replace(output, tables={**output.tables, DUMP_FLOWS: dump_flows(today, earlier)}, history=today.file())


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
                loaded = load_jobs(connection, paths, settings.input, scratch, settings.flows.segments)
                yield DuckDBEngine(connection), loaded
            return
        if not (find_spec("pyspark") and find_spec("sqlglot")):
            raise InputError('engine = "spark" needs the extra. In the checkout, run: pip install ".[spark]"')
        from talent_pipeline.careers.spark import SparkEngine, spark_session
        from talent_pipeline.careers.spark_reading import read_on_spark

        with spark_session(settings.flows, scratch) as session:
            yield SparkEngine(session, scratch), read_on_spark(session, paths, settings, scratch)
