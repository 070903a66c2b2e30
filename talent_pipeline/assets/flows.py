"""The `flows` group: careers or ready-made counts to yearly flows between regions."""

from talent_pipeline.flows.tables import FLOWS, PLACES, REGIONS, RESIDENTS, SEGMENT_FLOWS, YEARS
from talent_pipeline.lake.step import Output, step
from talent_pipeline.lake.store import Lake


@step(
    group="flows",
    raw=("careers", "flows", "regions"),
    writes=(FLOWS, YEARS, REGIONS, PLACES, RESIDENTS, SEGMENT_FLOWS),
    settings=("flows", "places"),
)
def talent_flows(lake: Lake) -> Output:
    """Resolves places, derives each person's moves and counts them by year, origin and destination."""
    from talent_pipeline.careers.inputs import lake_flows

    return lake_flows(lake)
