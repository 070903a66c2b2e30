"""The last assets of every run: the databases and the reports."""

import warnings
from datetime import timedelta
from typing import Any

import dagster as dg

from talent_pipeline.assets.graph import STEPS
from talent_pipeline.assets.resources import LakeResource
from talent_pipeline.lake.receipts import receipt, stage_receipt
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.transaction import transaction
from talent_pipeline.lake.versions import code_version, digest
from talent_pipeline.publish.databases import publish
from talent_pipeline.publish.previews import previews
from talent_pipeline.publish.status import FAILED, OUT_OF_DATE, statuses
from talent_pipeline.report.files import report_files, withdraw_outdated

PLOTS = 4  # from each page, in the UI
FRESH = dg.FreshnessPolicy.time_window(fail_window=timedelta(days=400), warn_window=timedelta(days=370))
# Not the studies: the UI would warn of missing upstream assets before every run.
SHARED = [table.name for step in STEPS if not step.study for table in step.tables if table.access == "shared"]

warnings.filterwarnings("ignore", "Parameter `(data_version|backfill_policy)`", dg.BetaWarning)


@dg.op(ins={"after": dg.In(dg.Nothing)}, tags={"dagster/priority": -1})  # the priority puts it after studies too
def databases(context: dg.OpExecutionContext, lake: LakeResource) -> dg.Output[None]:
    with lake.open(context.log) as opened:
        withdraw_outdated(opened)
        last, version = receipt(opened, "published"), publish(opened, STEPS)
        metadata: dict[str, Any] = {"path": str(opened.warehouse), "bytes": opened.warehouse.stat().st_size}
        for name, rows in previews(opened).items() if version != last else ():
            # As a table, since Markdown would let a name become a link.
            schema = dg.TableSchema([dg.TableColumn(column) for column in rows[0]])
            metadata[name] = dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)
    return dg.Output(None, metadata=metadata, data_version=dg.DataVersion(version))


@dg.graph_asset(
    ins={name: dg.AssetIn(name, dagster_type=dg.Nothing) for name in SHARED},
    group_name="publish",
    kinds={"duckdb"},
    code_version=code_version("publish/databases.py"),
    backfill_policy=dg.BackfillPolicy.single_run(),
)
def warehouse(**tables: None) -> Any:
    """warehouse.duckdb, for BI and for sharing, and with it restricted.duckdb, which has every table exact."""
    return databases(after=list(tables.values()))  # as one list, so that a group without input does not skip it


@dg.asset_check(asset=warehouse)
def up_to_date(context: dg.AssetCheckExecutionContext, lake: LakeResource) -> dg.AssetCheckResult:
    """No step has failed, or has input newer than its results."""
    with lake.open(context.log) as opened:
        behind = {step.name: s for step, s in statuses(opened, STEPS).items() if s in (FAILED, OUT_OF_DATE)}
    return dg.AssetCheckResult(passed=not behind, metadata=behind, severity=dg.AssetCheckSeverity.WARN)


@dg.asset(
    deps=[warehouse],
    group_name="publish",
    kinds={"html"},
    backfill_policy=dg.BackfillPolicy.single_run(),
    code_version=code_version("report/writing.py"),
)
def reports(context: dg.AssetExecutionContext, lake: LakeResource) -> dg.MaterializeResult:
    """reports/: the overview, the explorer, each other group's page and the briefs, from the warehouse alone."""
    with lake.open(context.log) as opened:
        metadata: dict[str, Any] = {"path": str(opened.reports / "index.html")}
        version = digest([receipt(opened, "published"), code_version("report/writing.py")])
        if receipt(opened, "reported") != digest([version, file_names(opened)]):
            from talent_pipeline.report.writing import write_reports

            metadata |= plots(write_reports(opened))
            with transaction(opened.root) as change:
                stage_receipt(change, opened, "reported", digest([version, file_names(opened)]))
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))


def file_names(lake: Lake) -> list[str]:
    return [file.name for file in report_files(lake)]


def plots(pages: dict[str, Any]) -> dict[str, dg.MetadataValue]:
    """The first charts of each page."""
    from talent_pipeline.report.html import picture
    from talent_pipeline.report.page import Chart

    metadata: dict[str, dg.MetadataValue] = {}
    for page in pages.values():
        charts = [item for part in page.parts for item in part.items if isinstance(item, Chart) and not item.wide]
        label = " (SIMULATED)" if page.simulated else ""
        if shown := [f"**{chart.title}{label}**\n\n![]({picture(chart.spec)})" for chart in charts[:PLOTS]]:
            metadata[page.title] = dg.MetadataValue.md("\n\n".join(shown))
    return metadata
