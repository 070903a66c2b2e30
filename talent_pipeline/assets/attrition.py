"""The attrition group."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.attrition.tables import TABLES
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake


@dg.multi_asset(
    **declare(*TABLES, "attrition_model", deps=["raw/attrition"], group="attrition", settings=["attrition"])
)
def attrition(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Backtests the attrition models, and gives every current employee the winner's risk with its reasons."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.attrition.employees import read_employees
        from talent_pipeline.attrition.risk import assess

        settings = lake.settings
        staff = read_employees(lake.raw_files("attrition"), settings.input, settings.attrition, settings.seed)
        found = assess(staff, settings.attrition, settings.seed)
        return Output(
            tables=found.tables,
            model=found.model,
            rejects=staff.rejects,
            accounting=staff.accounting,
            input_rows=staff.input_rows,
            metadata=found.summary,
        )

    yield from lake.materialize(context, build)
