"""The `forecast` group."""

import logging

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.forecast import tables
from talent_pipeline.forecast.panel import Panel, read_panel
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake

log = logging.getLogger(__name__)

READS = (FLOWS, YEARS, REGIONS)
PUBLISHED = (tables.FORECASTS, tables.REGION_FORECASTS, tables.SCORES, tables.CHOICES)


@dg.multi_asset(**declare(*PUBLISHED, "forecast_model", deps=READS, group="forecast", settings=["forecast"]))
def forecast(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Flows of the coming years with 80% intervals, by the model that did best on earlier years."""

    def build(lake: Lake) -> Output:
        panel = read_panel(lake)
        if len(panel.years) < 2:
            return too_short(panel)
        from talent_pipeline.forecast.competition import compete
        from talent_pipeline.forecast.summary import summarise

        result = compete(panel, lake.settings.forecast, lake.settings.seed)
        rows = (*result.forecaster.forecast(panel), result.scores, result.choices)
        return Output(
            dict(zip(PUBLISHED, rows, strict=True)), model=result.forecaster.save(), metadata=summarise(result)
        )

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **declare(tables.PAPER_SCORES, tables.TUNING, deps=READS, group="forecast", settings=["forecast"], study=True)
)
def forecast_comparison(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """The flow paper's baselines and variants, each tuned on earlier years."""

    def build(lake: Lake) -> Output:
        panel = read_panel(lake)
        if len(panel.years) < 2:
            return too_short(panel)
        from talent_pipeline.forecast.studies import compare_models

        tuned, tried = compare_models(panel, lake.settings.forecast, lake.settings.seed)
        return Output({tables.PAPER_SCORES: tuned, tables.TUNING: tried})

    yield from lake.materialize(context, build)


@dg.multi_asset(**declare(tables.HISTORY_SCORES, deps=READS, group="forecast", settings=["forecast"], study=True))
def forecast_history(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """The CNN-RNN with two to seven years of history."""

    def build(lake: Lake) -> Output:
        panel = read_panel(lake)
        if len(panel.years) < 2:
            return too_short(panel)
        from talent_pipeline.forecast.studies import compare_history_lengths

        return Output(
            {tables.HISTORY_SCORES: compare_history_lengths(panel, lake.settings.forecast, lake.settings.seed)}
        )

    yield from lake.materialize(context, build)


def too_short(panel: Panel) -> Output:
    reason = f"A forecast needs 2 complete years with moves between regions, and the flows have {len(panel.years)}."
    log.warning("%s The forecast tables are empty.", reason)
    return Output({}, metadata={"no forecast": reason})
