"""The folders of raw/, where the graph begins."""

import warnings
from collections.abc import Iterator
from contextlib import suppress

import dagster as dg

from talent_pipeline.errors import InputError
from talent_pipeline.lake.store import FOLDERS, Lake

SOURCES = [
    dg.AssetSpec(["raw", folder], description=about, group_name="raw", kinds={"file"})
    for folder, about in FOLDERS.items()
]

warnings.filterwarnings("ignore", "Function `multi_observable_source_asset`", dg.BetaWarning)


@dg.multi_observable_source_asset(specs=SOURCES, can_subset=True, required_resource_keys={"lake"})
def raw_folders(context: dg.AssetExecutionContext) -> Iterator[dg.ObserveResult]:
    """Notes each folder's version. What was built from another one then shows as unsynced."""
    with context.resources.lake.open(context.log) as lake:
        for key in context.selected_asset_keys:
            version, metadata = state(lake, key)
            yield dg.ObserveResult(asset_key=key, data_version=dg.DataVersion(version), metadata=metadata)


def observe(instance: dg.DagsterInstance, lake: Lake) -> None:
    """The same outside a step, for the folders that have changed."""
    for source in SOURCES:
        with suppress(InputError, OSError):  # the step that reads the folder will say so
            version, metadata = state(lake, source.key)
            seen = [each.asset_observation for each in instance.fetch_observations(source.key, limit=1).records]
            if not any(last and last.data_version == version for last in seen):
                tags = {"dagster/data_version": version}
                instance.report_runless_asset_event(dg.AssetObservation(source.key, metadata=metadata, tags=tags))


def state(lake: Lake, key: dg.AssetKey) -> tuple[str, dict[str, int]]:
    files = lake.asset_files(name := key.to_user_string())
    return lake.version(name), {"files": len(files), "bytes": sum(file.stat().st_size for file in files)}
