"""The attrition group."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.attrition.tables import TABLES
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.reading.frames import read_frame


@dg.multi_asset(
    **declare(*TABLES, "attrition_model", deps=["raw/attrition"], group="attrition", settings=["attrition"])
)
def attrition(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests the attrition models, and gives every current employee the winner's risk with its reasons."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.attrition.results import assess

        rows = read_frame(lake.raw_files("attrition"), lake.settings.input, others=True)
        return assess(rows, lake.settings.attrition, lake.settings.seed)

    yield from lake.materialize(context, build)
