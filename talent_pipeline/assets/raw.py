"""The folders of raw/, where the graph begins."""

import dagster as dg

from talent_pipeline.lake.store import FOLDERS, Lake

SOURCES = [
    dg.AssetSpec(["raw", folder], description=about, group_name="raw", kinds={"file"})
    for folder, about in FOLDERS.items()
]


def observation(lake: Lake, name: str) -> dg.AssetObservation:
    """The version of a folder such as `raw/careers`. A new one marks what was built from it as unsynced."""
    files = lake.asset_files(name)
    metadata = {"files": len(files), "bytes": sum(file.stat().st_size for file in files)}
    return dg.AssetObservation(name.split("/"), metadata=metadata, tags={"dagster/data_version": lake.version(name)})
