"""The paper's experiment: its baselines and variants, each tuned on earlier years, and the length of history."""

from collections.abc import Mapping
from itertools import product

import pandas as pd

from talent_pipeline.forecast import tables
from talent_pipeline.forecast.backtest import Backtest, Plan, backtest, baselines, best, summary
from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.models.autoencoder import Autoencoders
from talent_pipeline.forecast.models.cnn_rnn.model import CnnRnn
from talent_pipeline.forecast.models.lasso import Lasso
from talent_pipeline.forecast.models.naive import Naive
from talent_pipeline.forecast.models.svr import Svr
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.settings import ForecastSettings
from talent_pipeline.lake.output import Output
from talent_pipeline.modelling import saving

HISTORY_LENGTHS = range(2, 8)
ERRORS = ("rmse", "mae")  # the paper's, which choose among settings here


def candidates(seed: int) -> dict[str, dict[str, Forecaster]]:
    """For each model, its sizes and penalties by a description of them."""

    def grid(model: type, fixed: dict[str, object], **options: tuple[float, ...]) -> dict[str, Forecaster]:
        settings = [dict(zip(options, values, strict=True)) for values in product(*options.values())]
        return {", ".join(f"{k}={v}" for k, v in each.items()): model(**fixed, **each) for each in settings}

    both = (False, True)
    return {
        "lasso": grid(Lasso, {}, penalty=(0.2, 0.05, 0.1, 0.4, 0.7)),
        "svr": grid(Svr, {}, cost=(100, 10), width=(0.02, 0.005, 0.1), epsilon=(0.01, 0.2)),
        "svr_change": grid(Svr, {"change": True}, cost=(0.1, 1), width=(1, 0.1)),
        "autoencoders": grid(Autoencoders, {"seed": seed}, logs=both, width=(32, 128), sparsity=(0.001, 0.03)),
        "dense_only": grid(CnnRnn, {"seed": seed, "kernels": 0, "units": 0}, logs=both, width=(512, 128)),
        "rnn_only": grid(CnnRnn, {"seed": seed, "kernels": 0}, logs=both, units=(16, 64)),
        "cnn_only": grid(CnnRnn, {"seed": seed, "units": 0}, width=(64,), rate=(3e-3, 1e-2)),
        "cnn_rnn": grid(CnnRnn, {"seed": seed}, kernels=(3, 1), units=(16, 32)),
    }


def try_settings(models: Mapping[str, Forecaster], panel: Panel, plan: Plan) -> dict[str, Backtest]:
    """Each setting's backtest, without its forecasts, which are large."""
    backtests = ((setting, backtest(model, panel, plan.years)) for setting, model in models.items())
    return {setting: Backtest(scores=each.scores, failures=each.failures) for setting, each in backtests}


def tune_model(name: str, panel: Panel, settings: ForecastSettings, seed: int) -> Output:
    """The files of one baseline, trained on all years with its best setting, and of every setting's backtest."""
    plan, models = Plan.of(panel, settings), candidates(seed)[name]
    tried, naive = try_settings(models, panel, plan), backtest(Naive(), panel, plan.years)
    chosen = {year: tried[best(tried, naive, plan, year, ERRORS)] for year in plan.test}
    tuned = Backtest(scores={year: each.scores[year] for year, each in chosen.items() if year in each.scores})
    model = models[best(tried, naive, plan, plan.future[0], ERRORS)]
    weights = model.save() if tuned.run(model, panel, plan.future) else {}
    about = summary(tuned, baselines(panel, plan.test), plan)
    return Output({}, weights | saving.save(tried, "tuning"), metadata=about)


def compare_models(
    panel: Panel, files: Mapping[str, Mapping[str, bytes]], settings: ForecastSettings, seed: int
) -> Output:
    """Each model's test scores with the setting that did best before each year, and the scores of every setting.

    `files` are those of the models that are assets. The paper's other variants are tuned here.
    """
    plan = Plan.of(panel, settings)
    tried = {name: {"": saving.load(files[name], "backtest")} for name in ("naive", "pooled")}
    for name, models in candidates(seed).items():
        tried[name] = saving.load(files[name], "tuning") if name in files else try_settings(models, panel, plan)
    tuned: list[dict[str, object]] = []
    every: list[dict[str, object]] = []
    for name, backtests in tried.items():
        for year in plan.years:
            rows = {key: {"model": name, "setting": key, **each.row(year)} for key, each in backtests.items()}
            every += rows.values()
            if year in plan.test:
                tuned.append(rows[best(backtests, tried["naive"][""], plan, year, ERRORS)])
    return Output({tables.PAPER_SCORES: pd.DataFrame(tuned), tables.TUNING: pd.DataFrame(every)})


def compare_history_lengths(panel: Panel, settings: ForecastSettings, seed: int) -> Output:
    """The CNN-RNN's test scores when it reads 2 to 7 years."""
    years, rows = Plan.of(panel, settings).test, []
    for lags in HISTORY_LENGTHS:
        tested = backtest(CnnRnn(seed, lags), panel, years)
        rows += [{"history_years": lags, **tested.row(year)} for year in years]
    return Output({tables.HISTORY_SCORES: pd.DataFrame(rows).reindex(columns=tables.HISTORY_SCORES.names)})
