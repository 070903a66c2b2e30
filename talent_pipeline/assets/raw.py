"""The folders of raw/, where the graph begins."""

from contextlib import suppress

import dagster as dg

from talent_pipeline.errors import InputError
from talent_pipeline.lake.store import FOLDERS, Lake

SOURCES = [
    dg.AssetSpec(["raw", folder], description=about, group_name="raw", kinds={"file"})
    for folder, about in FOLDERS.items()
]


def observe(instance: dg.DagsterInstance, lake: Lake) -> None:
    """Records each folder's version if it is new, which marks what was built from the old one as unsynced."""
    for source in SOURCES:
        with suppress(InputError, OSError):  # the step that reads the folder will say so
            name = source.key.to_user_string()
            files, version = lake.asset_files(name), lake.version(name)
            seen = [each.asset_observation for each in instance.fetch_observations(source.key, limit=1).records]
            if any(last and last.data_version != version for last in seen) or (files and not seen):
                metadata = {"files": len(files), "bytes": sum(file.stat().st_size for file in files)}
                tags = {"dagster/data_version": version}
                instance.report_runless_asset_event(dg.AssetObservation(source.key, metadata=metadata, tags=tags))
