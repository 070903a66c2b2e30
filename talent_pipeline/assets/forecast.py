"""The `forecast` group: one asset for each model, and `forecast`, which chooses among them."""

import logging
from collections.abc import Callable
from typing import Any

import dagster as dg

from talent_pipeline.assets.resources import Events, LakeResource
from talent_pipeline.assets.specs import declare
from talent_pipeline.flows.tables import FLOWS, REGIONS, SEGMENT_FLOWS, YEARS
from talent_pipeline.forecast import tables
from talent_pipeline.forecast.panel import Panel, read_panel
from talent_pipeline.forecast.settings import MODELS
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.lake.table import Table
from talent_pipeline.patterns.tables import REGION_YEARS

log = logging.getLogger(__name__)

VERDICT = (
    "Publishing the model %(published model)s. In %(test years)s, the forecast's error was %(rmse / best baseline).2f "
    "times that of the best simple rule for pairs, and %(inflow_rmse / best baseline).2f times for regions' inflows."
)
BASELINES = {"lasso": "lasso", "svr": "svr", "autoencoders": "autoencoder"}  # name in the scores: asset
COMPARED = {"naive": "naive", "pooled": "pooled", **BASELINES}


def on_flows(*outputs: Table | str, deps: tuple[Table | str, ...] = (), study: bool = False) -> dict[str, Any]:
    return declare(*outputs, deps=[FLOWS, YEARS, REGIONS, *deps], group="forecast", settings=["forecast"], study=study)


def on_panel(work: Callable[[Panel, Lake], Output], patterns: bool = False) -> Callable[[Lake], Output]:
    def build(lake: Lake) -> Output:
        panel = read_panel(lake, patterns)
        return work(panel, lake) if len(panel.years) >= 2 else Output({})

    return build


def model_asset(name: str, description: str, patterns: bool = False) -> dg.AssetsDefinition:
    """A model's weights and backtest. A baseline is tuned too, which is too slow for the yearly run."""
    key, study = f"{BASELINES.get(name, name)}_model", name in BASELINES

    def train(panel: Panel, lake: Lake) -> Output:
        if study:
            from talent_pipeline.forecast.studies import tune_model as work
        else:
            from talent_pipeline.forecast.results import train_model as work

        return work(name, panel, lake.settings.forecast, lake.settings.seed)

    @dg.multi_asset(name=key, description=description, **on_flows(key, deps=(REGION_YEARS,) * patterns, study=study))
    def model(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
        yield from lake.materialize(context, on_panel(train, patterns))

    return model


naive_model = model_asset("naive", "Same as last year.")
cnn_rnn_model = model_asset("cnn_rnn", "The flow paper's network: row and column kernels, then a GRU.")
pooled_model = model_asset("pooled", "One model for all pairs, which also reads the regions' patterns.", patterns=True)
lasso_model = model_asset("lasso", "The flow paper's LASSO, one for each pair.")
svr_model = model_asset("svr", "The flow paper's support vector regression, one for each pair.")
autoencoder_model = model_asset("autoencoders", "The flow paper's stacked autoencoders.")


@dg.multi_asset(
    **on_flows(*tables.PUBLISHED_TABLES, "forecast_model", deps=(SEGMENT_FLOWS, *(f"{m}_model" for m in MODELS)))
)
def forecast(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """Estimates of the provisional years and forecasts of the next, with 80% intervals, by the best model so far."""

    def build(lake: Lake) -> Output:
        from talent_pipeline.forecast.results import publish

        files, settings = {name: lake.read_model(name) for name in MODELS}, lake.settings
        output = publish(read_panel(lake), files, settings.forecast, settings.seed, lake.read(SEGMENT_FLOWS))
        if output.tables:
            log.info(VERDICT, output.metadata)
        return output

    yield from lake.materialize(context, build)


@dg.multi_asset(
    **on_flows(tables.PAPER_SCORES, tables.TUNING, deps=tuple(f"{m}_model" for m in COMPARED.values()), study=True)
)
def forecast_comparison(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """The flow paper's baselines and variants, each tuned on earlier years."""

    def build(panel: Panel, lake: Lake) -> Output:
        from talent_pipeline.forecast.studies import compare_models

        files = {name: lake.read_model(folder) for name, folder in COMPARED.items()}
        return compare_models(panel, files, lake.settings.forecast, lake.settings.seed)

    yield from lake.materialize(context, on_panel(build))


@dg.multi_asset(**on_flows(tables.HISTORY_SCORES, study=True))
def forecast_history(context: dg.AssetExecutionContext, lake: LakeResource) -> Events:
    """The CNN-RNN with two to seven years of history."""

    def build(panel: Panel, lake: Lake) -> Output:
        from talent_pipeline.forecast.studies import compare_history_lengths

        return compare_history_lengths(panel, lake.settings.forecast, lake.settings.seed)

    yield from lake.materialize(context, on_panel(build))
