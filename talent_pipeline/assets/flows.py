"""The `flows` group: careers to moves, and moves or ready-made counts to yearly flows between regions."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import CAREERS_OR_FLOWS, declare
from talent_pipeline.flows import tables
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake

SETTINGS = ["flows", "places", "titles"]


@dg.multi_asset(
    **declare(
        *tables.FROM_CAREERS,
        *(tables.RESIDENTS, tables.EMPLOYER_MOVES, tables.EMPLOYER_NAMES, tables.TITLES),
        deps=["raw/careers", "raw/regions", "raw/employers", "raw/occupations"],
        group="flows",
        settings=SETTINGS,
        fed_by=CAREERS_OR_FLOWS,  # with ready-made flows it is built empty: Dagster skips what follows a skipped asset
    )
)
def career_moves(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Resolves places, dates, employers and titles, and derives each person's moves."""
    from talent_pipeline.careers.inputs import lake_moves

    yield from lake.materialize(context, lake_moves)


@dg.multi_asset(
    **declare(
        *(tables.FLOWS, tables.YEARS, tables.REGIONS, tables.PLACES, tables.SEGMENT_FLOWS),
        *(tables.RETURN_FLOWS, tables.DUMP_FLOWS),
        deps=[*tables.FROM_CAREERS, "raw/flows", "raw/regions"],
        group="flows",
        settings=SETTINGS,
        fed_by=CAREERS_OR_FLOWS,
    )
)
def talent_flows(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Counts the moves by year, origin and destination, and keeps the counts beside those of earlier dumps."""
    from talent_pipeline.careers.archive import archived
    from talent_pipeline.careers.inputs import lake_counts

    yield from lake.materialize(context, lambda lake: archived(lake, lake_counts(lake)))


@dg.multi_asset(**declare(tables.PERIOD_FLOWS, deps=[tables.FLOWS, tables.MOVES], group="flows"))
def periods(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Counts the moves over blocks of years and over all years, for data whose single years are thin."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.flows.periods import count_periods

        flows, moves = lake.read_arrow(tables.FLOWS), lake.stored(tables.MOVES)
        return Output({tables.PERIOD_FLOWS: count_periods(flows, moves, lake.settings.flows.memory_limit, lake.state)})

    yield from lake.materialize(context, build)
