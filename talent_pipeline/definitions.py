"""The Dagster code location."""

import dagster as dg

from talent_pipeline.assets import publishing
from talent_pipeline.assets.automation import automation, yearly_partitions
from talent_pipeline.assets.graph import ASSETS
from talent_pipeline.assets.raw import raw_folders
from talent_pipeline.assets.resources import LakeIOManager, LakeResource
from talent_pipeline.catalog import TABLES
from talent_pipeline.lake.store import Lake


def build_definitions(lake: Lake) -> dg.Definitions:
    partitions = yearly_partitions(lake.settings.dagster.first_year)

    def with_policy(spec: dg.AssetSpec) -> dg.AssetSpec:
        if spec.group_name == "publish":
            return spec.replace_attributes(freshness_policy=publishing.FRESH)
        table = TABLES.get(spec.key.to_user_string())
        return spec.replace_attributes(partitions_def=partitions) if table and table.yearly else spec

    core = dg.Definitions(
        assets=[raw_folders, *dg.map_asset_specs(with_policy, [*ASSETS, publishing.warehouse, publishing.reports])],
        asset_checks=[publishing.up_to_date],
        resources={"lake": LakeResource(root=str(lake.root)), "io_manager": LakeIOManager(root=str(lake.root))},
        executor=dg.in_process_executor,  # a process per step would cost seconds each
    )
    return dg.Definitions.merge(core, automation(partitions))


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Lake())
