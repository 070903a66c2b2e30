"""Storing a step's result as one transaction, or skipping work that would change nothing."""

import json
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from talent_pipeline.errors import InputError
from talent_pipeline.lake.engine import connect
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.stamp import Stamp, read_stamp, simulated_assets, stage_stamp, stamp_path, stamps_by_asset
from talent_pipeline.lake.step import Step
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.tables import ACCOUNTING, REJECTS
from talent_pipeline.lake.transaction import Transaction, transaction
from talent_pipeline.lake.versions import digest
from talent_pipeline.lake.writing import FailedCheck, conform, stage_parts, stage_table
from talent_pipeline.logs import listening

log = logging.getLogger(__name__)


def run_step(lake: Lake, step: Step, build: Callable[[Lake], Output]) -> Stamp | None:
    """Brings the step's outputs up to date; None if it has no input. After a failure they are as they were.

    The caller holds the lock.
    """
    try:
        if not step.has_input(lake):
            refuse_emptied(lake, step)
            return None
        if step.is_current(lake):
            log.debug("%s is up to date.", step.name)
            for warning in read_stamp(lake, step.name).warnings:
                log.warning(warning)
            return mark(lake, step, failed=False)
        return store(lake, step, build)
    except Exception:
        with suppress(OSError):  # on a full disk, the first error is the one to show
            mark(lake, step, failed=True)
        raise


def refuse_emptied(lake: Lake, step: Step) -> None:
    """A folder can be empty for a moment, as when a share is not mounted, and that must cost no result."""
    if step.has_results(lake):
        folders = " or ".join(str(lake.raw / folder) for folder in step.fed_by)
        raise InputError(
            f"There are no files in {folders}. To remove the results too, run `talent-pipeline clear {step.group}`."
        )


def store(lake: Lake, step: Step, build: Callable[[Lake], Output]) -> Stamp:
    stamp = Stamp(recipe=step.recipe(lake), inputs=step.input_versions(lake), built_at=time.time())
    refuse_mixed(lake, step, stamp.inputs)
    stamp.simulated = step.is_simulated(lake) or not simulated_assets(lake).isdisjoint(step.inputs)
    label = step.group.capitalize() + " (SIMULATED)" * stamp.simulated
    log.info("%s: %s", label, step.description, extra={"step": step.name})
    with listening(lambda record: stamp.warnings.append(record.getMessage()), logging.WARNING):
        output = build(lake)
    stamp.metadata = {key: v.item() if isinstance(v, np.generic) else v for key, v in output.metadata.items()}
    with transaction(lake.root) as change:
        stage_tables(change, lake, step, output)
        stage_model(change, lake, step, output, stamp)
        for name, content in output.history.items():
            change.stage(lake.history / name).write_bytes(content)
        stamp.outputs = dict.fromkeys(step.outputs, "")
        stage_stamp(change, lake, step.name, stamp)
    stamp.outputs = {name: lake.version(name) for name in step.outputs}  # known once the files are in place
    with transaction(lake.root) as change:
        stage_stamp(change, lake, step.name, stamp)
    return stamp


def refuse_mixed(lake: Lake, step: Step, versions: dict[str, str]) -> None:
    """Its inputs must exist and agree: not today's flows beside a model of the last dump's."""
    stamps = stamps_by_asset(lake)
    for name in sorted(set(step.inputs) - set(step.raw)):
        if name not in stamps:
            raise InputError(f"It needs `{name}`, which is not built yet. Materialize that first.")
        if any(versions.get(source, version) != version for source, version in stamps[name].inputs.items()):
            raise InputError(f"It needs `{name}`, which is older than its other inputs. Materialize that first.")


def mark(lake: Lake, step: Step, *, failed: bool) -> Stamp:
    stamp = read_stamp(lake, step.name)
    if stamp.failed != failed:
        stamp.failed = failed
        with transaction(lake.root) as change:
            stage_stamp(change, lake, step.name, stamp)
    return stamp


def stage_tables(change: Transaction, lake: Lake, step: Step, output: Output) -> None:
    if undeclared := [table.name for table in output.tables if table not in step.tables]:
        raise FailedCheck(f"{step.name} does not declare {undeclared}.")
    counted = sum(output.accounting.values())
    if output.input_rows is not None and counted != output.input_rows:
        raise FailedCheck(f"{step.name} read {output.input_rows:,} rows but accounts for {counted:,}.")
    with connect() as connection:
        for table in step.tables:
            if isinstance(given := output.tables.get(table, pd.DataFrame()), Path):
                stage_parts(change, lake, connection, table, given)
            else:
                stage_table(change, lake, table, conform(connection, table, given))
        if step.raw and not step.study:
            accounting = pd.DataFrame(
                [(step.name, *row) for row in output.accounting.items()], columns=ACCOUNTING.names
            )
            rejects = pd.DataFrame() if output.rejects is None else output.rejects
            for path, table, rows in zip(parts(lake, step), (REJECTS, ACCOUNTING), (rejects, accounting), strict=True):
                pq.write_table(conform(connection, table, rows), change.stage(path))


def stage_model(change: Transaction, lake: Lake, step: Step, output: Output, stamp: Stamp) -> None:
    if step.model:
        fingerprint = digest([stamp.recipe, stamp.inputs])
        manifest = {"fingerprint": fingerprint, "simulated": stamp.simulated, **step.used_settings(lake)}
        change.remove(*lake.asset_files(f"{step.model}_model"))
        for name, content in {**output.model, "manifest.json": json.dumps(manifest, indent=2).encode()}.items():
            change.stage(lake.models / step.model / name).write_bytes(content)


def clear_steps(lake: Lake, steps: Iterable[Step]) -> None:
    """Removes the steps' tables and models. The history of dumps stays."""
    with transaction(lake.root) as change:
        for step in steps:
            change.remove(*(file for name in step.outputs for file in lake.asset_files(name)))
            change.remove(*parts(lake, step), stamp_path(lake, step.name))


def parts(lake: Lake, step: Step) -> list[Path]:
    return [lake.tables / table.name / f"{step.name}.parquet" for table in (REJECTS, ACCOUNTING)]
