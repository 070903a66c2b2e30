"""The `forecast` group."""

import logging

from talent_pipeline.flows.tables import FLOWS, REGIONS, YEARS
from talent_pipeline.forecast import tables
from talent_pipeline.forecast.panel import Panel, read_panel
from talent_pipeline.lake.step import Output, step
from talent_pipeline.lake.store import Lake

log = logging.getLogger(__name__)

READS = (FLOWS, YEARS, REGIONS)
PUBLISHED = (tables.FORECASTS, tables.REGION_FORECASTS, tables.SCORES, tables.CHOICES)


@step(group="forecast", reads=READS, writes=PUBLISHED, model="forecast", settings=("forecast",))
def forecast(lake: Lake) -> Output:
    """Flows of the coming years with 80% intervals, by the model that did best on earlier years."""
    panel = read_panel(lake)
    if len(panel.years) < 2:
        return too_short(panel)
    from talent_pipeline.forecast.competition import compete
    from talent_pipeline.forecast.summary import summarise

    result = compete(panel, lake.settings.forecast, lake.settings.seed)
    rows = (*result.forecaster.forecast(panel), result.scores, result.choices)
    return Output(dict(zip(PUBLISHED, rows, strict=True)), model=result.forecaster.save(), metadata=summarise(result))


@step(group="forecast", reads=READS, writes=(tables.PAPER_SCORES, tables.TUNING), settings=("forecast",), study=True)
def forecast_comparison(lake: Lake) -> Output:
    """The flow paper's baselines and variants, each tuned on earlier years."""
    panel = read_panel(lake)
    if len(panel.years) < 2:
        return too_short(panel)
    from talent_pipeline.forecast.studies import compare_models

    tuned, tried = compare_models(panel, lake.settings.forecast, lake.settings.seed)
    return Output({tables.PAPER_SCORES: tuned, tables.TUNING: tried})


@step(group="forecast", reads=READS, writes=(tables.HISTORY_SCORES,), settings=("forecast",), study=True)
def forecast_history(lake: Lake) -> Output:
    """The CNN-RNN with two to seven years of history."""
    panel = read_panel(lake)
    if len(panel.years) < 2:
        return too_short(panel)
    from talent_pipeline.forecast.studies import compare_history_lengths

    return Output({tables.HISTORY_SCORES: compare_history_lengths(panel, lake.settings.forecast, lake.settings.seed)})


def too_short(panel: Panel) -> Output:
    reason = f"A forecast needs 2 complete years with moves between regions, and the flows have {len(panel.years)}."
    log.warning("%s The forecast tables are empty.", reason)
    return Output({}, metadata={"no forecast": reason})
