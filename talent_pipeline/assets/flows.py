"""The `flows` group: careers or ready-made counts to yearly flows between regions."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.tables import FLOWS, PLACES, REGIONS, RESIDENTS, SEGMENT_FLOWS, YEARS


@dg.multi_asset(
    **declare(
        FLOWS,
        YEARS,
        REGIONS,
        PLACES,
        RESIDENTS,
        SEGMENT_FLOWS,
        deps=["raw/careers", "raw/flows", "raw/regions"],
        group="flows",
        settings=["flows", "places"],
    )
)
def talent_flows(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Resolves places, derives each person's moves and counts them by year, origin and destination."""
    from talent_pipeline.careers.inputs import lake_flows

    yield from lake.materialize(context, lake_flows)
