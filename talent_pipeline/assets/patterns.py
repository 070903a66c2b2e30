"""The `patterns` group."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.tables import (
    DUMP_FLOWS,
    FLOWS,
    PERIOD_FLOWS,
    REGIONS,
    RESIDENTS,
    RETURN_FLOWS,
    SEGMENT_FLOWS,
    YEARS,
)
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.patterns import tables

READS = (FLOWS, YEARS, RESIDENTS, SEGMENT_FLOWS, RETURN_FLOWS)
NEIGHBOURS = (tables.REGION_SIMILARITY, tables.REGION_CLUSTERS)
BALANCES = (tables.REGION_YEARS, tables.REGION_PARTNERS, tables.REGION_SEGMENTS, tables.PATTERN_YEARS)


@dg.multi_asset(**declare(*BALANCES, deps=READS, group="patterns", settings=["patterns"]))
def gains(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Net gain, diversity, rankings and top partners, for every region and year."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.patterns.balance import balances

        results = balances(lake.settings.patterns, **{table.name: lake.stored(table) for table in READS})
        return Output({table: results[table.name] for table in BALANCES})

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(*NEIGHBOURS, deps=[FLOWS, YEARS, REGIONS], group="patterns", settings=["patterns"]))
def peers(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Similarity between regions' flows, and the clusters that follow from it."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.flows.matrices import FlowHistory
        from talent_pipeline.patterns.similarity import compare_regions

        history = FlowHistory.from_tables(
            lake.read(FLOWS), lake.read(YEARS), lake.read(REGIONS), ("complete", "provisional")
        )
        return Output(dict(zip(NEIGHBOURS, compare_regions(history, lake.settings.patterns), strict=True)))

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
