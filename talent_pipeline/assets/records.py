"""Telling Dagster what a step wrote."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import dagster as dg
import pyarrow.parquet as pq

from talent_pipeline.catalog import TABLES
from talent_pipeline.lake.stamp import Stamp
from talent_pipeline.lake.store import Lake

Events: TypeAlias = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


def materializations(context: dg.AssetExecutionContext, lake: Lake, stamp: Stamp, before: Stamp) -> Events:
    """A result for each selected asset.

    A step's outputs change together, for all years. Any that changed without being selected are recorded as well.
    """
    for spec in context.assets_def.specs:
        name, selected = spec.key.to_user_string(), spec.key in context.selected_asset_keys
        version, files = stamp.outputs[name], lake.asset_files(name)
        metadata: dict[str, Any] = {**stamp.metadata, "data": "SIMULATED" if stamp.simulated else "real"}
        unasked: dict[str | None, dict[str, Any]] = {} if selected else {None: {}}
        if spec.partitions_def:
            asked = context.partition_keys if selected and context.has_partition_key_range else []
            rows = rows_by_partition(files, spec.partitions_def.get_partition_keys())
            for key in asked:
                context.add_asset_metadata({"dagster/partition_row_count": rows.pop(key, 0)}, spec.key, key)
            unasked = {key: {"dagster/partition_row_count": count} for key, count in rows.items()}
        elif name in TABLES and TABLES[name].access == "shared":  # another table's rows may be people, or moves
            metadata["dagster/row_count"] = sum(pq.read_metadata(file).num_rows for file in files)
        if version != before.outputs.get(name):
            tags = {"dagster/data_version": version, "dagster/code_version": str(spec.code_version)}
            for partition, own in unasked.items():
                context.log_event(dg.AssetMaterialization(spec.key, None, metadata | own, partition, tags))
        if selected:
            yield dg.MaterializeResult(asset_key=spec.key, metadata=metadata, data_version=dg.DataVersion(version))


def rows_by_partition(files: list[Path], keys: Sequence[str]) -> dict[str, int]:
    """The first and last partitions also hold every year beyond them."""
    rows: dict[str, int] = {}
    for file in (file for file in files if file.stem.isdigit()):
        key = str(min(max(int(file.stem), int(keys[0])), int(keys[-1])))
        rows[key] = rows.get(key, 0) + pq.read_metadata(file).num_rows
    return rows
