"""The `patterns` group."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.tables import (
    DUMP_FLOWS,
    FLOWS,
    PERIOD_FLOWS,
    REGIONS,
    YEARS,
)
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.patterns import results, tables


@dg.multi_asset(**declare(*results.BALANCES, deps=results.READS, group="patterns", settings=["patterns"]))
def gains(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Net gain, diversity, rankings and top partners, for every region and year."""

    def build(lake: Lake) -> Output:
        return results.gains({table: lake.stored(table) for table in results.READS}, lake.settings.patterns)

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(*results.NEIGHBOURS, deps=[FLOWS, YEARS, REGIONS], group="patterns", settings=["patterns"]))
def peers(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Similarity between regions' flows, and the clusters that follow from it."""

    def build(lake: Lake) -> Output:
        return results.peers(lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS), lake.settings.patterns)

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(tables.REGION_PERIODS, deps=[PERIOD_FLOWS], group="patterns", settings=["patterns"]))
def period_gains(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Net gain and rankings over blocks of years, and over all years."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.patterns.periods import period_balances

        return Output({tables.REGION_PERIODS: period_balances(lake.read_arrow(PERIOD_FLOWS), lake.settings.patterns)})

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(tables.REVISIONS, deps=[DUMP_FLOWS], group="patterns"))
def revised(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Past figures that differ from the previous dump's."""
    from talent_pipeline.patterns.revisions import revise

    yield from lake.materialize(context, lambda lake: Output({tables.REVISIONS: revise(lake.read(DUMP_FLOWS))}))
