"""The `employers` group."""

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.employers import tables
from talent_pipeline.flows.tables import EMPLOYER_MOVES
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake

COUNTED = (tables.EMPLOYER_FLOWS, tables.EMPLOYER_TURNOVER, tables.EMPLOYER_YEAR_TOTALS)
PATTERNS = (tables.EMPLOYER_YEARS, tables.EMPLOYER_PARTNERS, tables.EMPLOYER_SIMILARITY)


@dg.multi_asset(
    **declare(
        *COUNTED,
        tables.EMPLOYERS,
        tables.EMPLOYER_MERGES,
        deps=tables.FROM_CAREERS,
        group="employers",
        settings=["employers", "flows"],
        fed_by=["careers"],
    )
)
def employer_counts(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Counts the moves between employers, and each one's headcount, hires and departures."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.employers.counting import count_employers

        return count_employers({table: lake.stored(table) for table in tables.FROM_CAREERS}, lake.settings, lake.state)

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(*PATTERNS, deps=COUNTED, group="employers", settings=["patterns"], fed_by=["careers"]))
def employer_gains(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Attrition, net gain, top sources and destinations, and peers."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.employers.patterns import employer_patterns

        flows, turnover, years = map(lake.read, COUNTED)
        return Output(employer_patterns(flows, turnover, years, lake.settings.patterns))

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(
        *(tables.EMPLOYER_PERIOD_FLOWS, tables.EMPLOYER_PERIODS),
        deps=[tables.EMPLOYER_FLOWS, EMPLOYER_MOVES],
        group="employers",
        settings=["patterns"],
        fed_by=["careers"],
    )
)
def employer_period_gains(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Flows, net gain and rankings over blocks of years, and over all years."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.flows.periods import count_periods
        from talent_pipeline.patterns.periods import period_balances

        yearly, moves = lake.read_arrow(tables.EMPLOYER_FLOWS), lake.stored(EMPLOYER_MOVES)
        flows = count_periods(yearly, moves, lake.settings.flows.memory_limit, lake.state)
        gains = period_balances(flows, lake.settings.patterns, "employer_id")
        return Output({tables.EMPLOYER_PERIOD_FLOWS: flows, tables.EMPLOYER_PERIODS: gains})

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(
        tables.EMPLOYER_FORECASTS,
        tables.EMPLOYER_FORECAST_SCORES,
        deps=[*COUNTED[1:], tables.EMPLOYERS],
        group="employers",
        settings=["employers", "forecast"],
        fed_by=["careers"],
    )
)
def employer_forecast(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Next year's hires and departures with 80% intervals, by the model that did best on earlier years."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.employers.forecast import forecast_turnover

        turnover, years, employers = map(lake.read, (*COUNTED[1:], tables.EMPLOYERS))
        return forecast_turnover(turnover, years, employers, lake.settings)

    yield from lake.materialize(context, build)
