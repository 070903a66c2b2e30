"""The jobs, the yearly schedule and the sensors."""

import time
from collections.abc import Iterable
from typing import Any

import dagster as dg

from talent_pipeline.assets.graph import STEPS, with_upstream
from talent_pipeline.assets.resources import LakeResource
from talent_pipeline.catalog import GROUPS
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.versions import digest
from talent_pipeline.publish.databases import is_published

SETTLE_SECONDS = 30  # a file that changed more recently may still be being copied
YEARLY = [step for step in STEPS if not step.study]
ON = dg.DefaultSensorStatus.RUNNING


def yearly_partitions(first_year: int) -> dg.TimeWindowPartitionsDefinition:
    return dg.TimeWindowPartitionsDefinition(start=str(first_year), fmt="%Y", cron_schedule="0 0 1 1 *", end_offset=1)


def year_range(first: str, last: str) -> dict[str, str]:
    """The tags of a run over several partitions."""
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def job_for(name: str, steps: Iterable[Step], description: str | None = None) -> Any:
    """The steps, the databases and the reports."""
    selection = dg.AssetSelection.assets(*(key for step in steps for key in step.outputs), "warehouse", "reports")
    return dg.define_asset_job(name, selection, description=description)


def automation(partitions: dg.TimeWindowPartitionsDefinition) -> dg.Definitions:
    yearly = job_for("yearly", YEARLY, "Every group, without the slow studies.")
    publish = job_for("publish", [], "The databases and the reports, from the stored tables.")
    studies = [
        job_for(f"{group}_studies", with_upstream(steps), f"The slow studies of the {group} paper.")
        for group in GROUPS
        if (steps := [step for step in STEPS if step.study and step.group == group])
    ]

    def all_years() -> dg.RunRequest:
        """A new dump revises old years too."""
        keys = partitions.get_partition_keys()
        return dg.RunRequest(tags=year_range(keys[0], keys[-1]))

    @dg.schedule(job=yearly, cron_schedule="0 2 1 1 *", default_status=dg.DefaultScheduleStatus.RUNNING)
    def every_year() -> dg.RunRequest:
        """Rebuilds all years at 02:00 UTC on 1 January."""
        return all_years()

    @dg.sensor(job=yearly, minimum_interval_seconds=30, default_status=ON)
    def new_files(context: dg.SensorEvaluationContext, lake: LakeResource) -> dg.RunRequest | dg.SkipReason:
        """Runs when raw/ or pipeline.toml has changed and then stayed still."""
        opened = Lake(lake.root)
        watched = [file for file in (*opened.raw_files(""), opened.settings_file) if file.exists()]
        states = {str(file): file.stat() for file in watched}
        state = digest({name: (status.st_size, status.st_mtime_ns) for name, status in states.items()})
        if state == context.cursor:
            return dg.SkipReason("Nothing has changed.")
        if any(0 <= time.time() - status.st_ctime < SETTLE_SECONDS for status in states.values()):
            return dg.SkipReason("Files are still arriving.")
        context.update_cursor(state)
        used = [step for step in YEARLY if step.has_input(opened) or step.has_results(opened)]
        if all(step.is_current(opened) for step in used) and (not used or is_published(opened, STEPS)):
            return dg.SkipReason("The results are up to date.")
        return all_years()

    @dg.run_failure_sensor(request_job=publish, default_status=ON)
    def publish_after_failure(context: dg.RunFailureSensorContext) -> dg.RunRequest | dg.SkipReason:
        """A failed run stops short of the warehouse. This publishes what did succeed, and says what is behind."""
        if context.dagster_run.job_name in (publish.name, "command_line"):
            return dg.SkipReason("The command line publishes by itself, and a failed `publish` would fail again.")
        return dg.RunRequest()

    return dg.Definitions(
        jobs=[yearly, publish, *studies], schedules=[every_year], sensors=[new_files, publish_after_failure]
    )
