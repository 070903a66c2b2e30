"""Whole runs, through the command and through Dagster's jobs."""

import os
import stat
import subprocess
import sys
from datetime import UTC, datetime

import dagster as dg
import pytest
from talent_pipeline.assets.catalog import STEPS
from typer.testing import CliRunner

from talent_pipeline.assets import automation
from talent_pipeline.cli import app
from talent_pipeline.definitions import build_definitions
from talent_pipeline.lake.store import Lake
from talent_pipeline_tests.lakes import build, contents, flow_lake, random_flows, rows

SETTINGS = "[dagster]\nfirst_year = 2012"


def command(lake, *words):
    return CliRunner().invoke(app, [*words, "--lake", str(lake.root)])


def backfill(lake, first, last):
    job = build_definitions(Lake(lake.root)).resolve_job_def("yearly")
    keys = [dg.AssetKey(name) for step in STEPS if step.group in ("flows", "patterns") for name in step.asset_names]
    tags = {"dagster/asset_partition_range_start": str(first), "dagster/asset_partition_range_end": str(last)}
    return job.execute_in_process(asset_selection=[*keys, dg.AssetKey("warehouse")], tags=tags)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = flow_lake(tmp_path_factory.mktemp("lake"), random_flows(1), SETTINGS)
    result = command(lake, "run", "patterns")
    assert result.exit_code == 0, result.output
    return lake


def test_range_backfills_equal_a_full_run(lake, tmp_path):
    pieces = flow_lake(tmp_path, random_flows(1), SETTINGS)
    backfill(pieces, 2012, 2013)
    assert rows(pieces.restricted, "SELECT DISTINCT year FROM flows ORDER BY 1") == [(2010,), (2011,), (2012,), (2013,)]
    backfill(pieces, 2012, datetime.now(UTC).year)
    assert contents(pieces.restricted) == contents(lake.restricted)
    assert contents(pieces.warehouse) == contents(lake.warehouse)


def test_a_backfill_of_one_year_leaves_the_other_years_files_untouched(tmp_path):
    lake = flow_lake(tmp_path, random_flows(1), SETTINGS)
    backfill(lake, 2012, 2015)

    def files():
        return {file: (file.stat().st_ino, file.read_bytes()) for file in lake.tables.glob("*/[0-9]*.parquet")}

    before = files()
    result = backfill(flow_lake(tmp_path, random_flows(2), SETTINGS), 2014, 2014)
    changed = [file for file, state in files().items() if state != before[file]]
    assert {file.stem for file in changed} == {"2014"} and len(changed) >= 4

    metadata = result.asset_materializations_for_node("gains")[0].metadata
    assert metadata["dagster/row_count"].value == len(rows(lake.restricted, "FROM region_years"))
    assert metadata["preview"].records[0].data["region_id"] == "R0"
    places = next(m for m in result.asset_materializations_for_node("talent_flows") if m.asset_key.path == ["places"])
    assert "preview" not in places.metadata
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 5


def test_only_the_warehouse_and_reports_are_open_to_others(lake):
    def is_open(path):
        inside = [part for part in (path, *path.parents) if lake.root in part.parents]
        return all(part.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for part in inside)

    shared = {path.relative_to(lake.root).parts[0] for path in lake.root.rglob("*") if path.is_file() and is_open(path)}
    assert shared == {"warehouse.duckdb", "reports", "pipeline.toml"}


def test_a_rerun_does_no_work_again_while_a_bi_tool_holds_the_warehouse(lake):
    hold = f"import duckdb; c = duckdb.connect({str(lake.warehouse)!r}); print(flush=True); input()"
    before = contents(lake.warehouse)
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tool:
        tool.stdout.readline()
        result = command(lake, "run", "patterns")
        assert contents(lake.warehouse) == before
        tool.communicate(b"\n")
    assert result.exit_code == 0
    assert result.output.count("unchanged") == 4 and "running" not in result.output


def test_a_failing_group_fails_the_run_and_blocks_no_other(tmp_path):
    lake = flow_lake(tmp_path, random_flows(1), SETTINGS)
    (lake.raw / "attrition" / "staff.csv").write_text("")
    (lake.raw / "checkins" / "visits.csv").write_text("")
    result = command(lake, "run", "attrition", "trajectory", "patterns")
    assert result.exit_code == 1
    assert "staff.csv" in result.output and "visits.csv" in result.output and "Traceback" not in result.output
    assert rows(lake.warehouse, "FROM region_years") and (lake.reports / "index.html").exists()


def test_bad_input_leaves_the_last_good_outputs_and_removed_input_no_rows(tmp_path):
    lake = build(flow_lake(tmp_path, random_flows(1), SETTINGS))
    before = lake.warehouse.read_bytes()
    (lake.raw / "flows" / "flows.csv").write_text("origin,year\nA,2010\n")
    result = command(lake, "run", "flows")
    assert result.exit_code == 1 and "flows.csv" in result.output and "destination" in result.output
    assert lake.warehouse.read_bytes() == before

    (lake.raw / "flows" / "flows.csv").unlink()
    assert command(lake, "run").exit_code == 0
    assert not any(contents(lake.restricted, ["pipeline_status"]).values())
    assert not list(lake.tables.rglob("*.parquet"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run"], "There is no input"),
        (["run", "forecast"], "`forecast` has no input"),
        (["run", "flow"], "There is no group `flow`"),
        (["report", "Paris"], "does not exist yet"),
    ],
)
def test_an_empty_lake_says_what_to_do(tmp_path, words, message):
    result = command(Lake(tmp_path), *words)
    assert result.exit_code == 1 and message in result.output


def test_the_demo_refuses_real_inputs(lake):
    result = command(lake, "demo")
    assert result.exit_code == 1 and "not the demo's own" in result.output
    assert [file.name for file in lake.raw_files("")] == ["flows.csv"]


def test_the_schedule_asks_for_every_year(lake):
    definitions = build_definitions(lake)
    context = dg.build_schedule_context(repository_def=definitions.get_repository_def())
    (request,) = definitions.resolve_schedule_def("every_year").evaluate_tick(context).run_requests
    assert request.tags["dagster/asset_partition_range_start"] == "2012"
    assert request.tags["dagster/asset_partition_range_end"] == str(datetime.now(UTC).year)


def test_the_sensor_waits_for_files_to_settle_and_fires_once_per_change(tmp_path, monkeypatch):
    lake = flow_lake(tmp_path, random_flows(1), SETTINGS)
    definitions = build_definitions(lake)
    sensor, context = (
        definitions.resolve_sensor_def("new_files"),
        dg.build_sensor_context(resources=definitions.resources),
    )
    assert "arriving" in sensor(context).skip_message
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0)
    assert [type(sensor(context)) for _ in range(2)] == [dg.RunRequest, dg.SkipReason]
    os.remove(lake.raw / "flows" / "flows.csv")
    assert isinstance(sensor(context), dg.RunRequest)
