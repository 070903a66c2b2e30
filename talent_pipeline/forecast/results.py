"""The yearly run: backtest and train each model, then publish the one that did best on earlier years."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from talent_pipeline.forecast import tables
from talent_pipeline.forecast.backtest import Backtest, Plan, backtest, best
from talent_pipeline.forecast.intervals import Intervals, interval_scores, measures
from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.models.cnn_rnn.model import CnnRnn
from talent_pipeline.forecast.models.naive import Naive
from talent_pipeline.forecast.models.pooled.model import Pooled
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.settings import ForecastSettings
from talent_pipeline.lake.output import Output
from talent_pipeline.modelling import saving

log = logging.getLogger(__name__)

BLEND = ("pooled", "cnn_rnn")
# The CNN-RNN competes only inside the blend. Alone it gives every pair the same weighted sum of that pair's past
# flows, and a reader of the warehouse could solve that sum for a hidden small count.
PUBLISHABLE = ("naive", "pooled", "blend")


@dataclass(frozen=True)
class Choice:
    """`intervals[model][k]` belongs to the forecast k + 1 years past the last complete year."""

    published: str
    last_year: int
    intervals: dict[str, list[Intervals]]


def train_model(name: str, panel: Panel, settings: ForecastSettings, seed: int) -> Output:
    """The files of one model, trained on all years, and of its backtest."""
    models: list[Forecaster] = [Naive(), Pooled(seed, settings.horizon), CnnRnn(seed)]
    model, plan = next(model for model in models if model.name == name), Plan.of(panel, settings)
    tested = backtest(model, panel, plan.years, settings.horizon)
    weights = model.save() if tested.run(model, panel, plan.future) else {}
    return Output({}, weights | saving.save(tested, "backtest"), metadata=summary(tested, panel, plan))


def summary(tested: Backtest, panel: Panel, plan: Plan) -> dict[str, object]:
    """For Dagster's UI. Errors are rounded ratios, since exact ones are equations in the hidden counts."""
    ratios = tested.ratios(backtest(Naive(), panel, plan.test), plan.test)
    about = {"test years": f"{plan.test[0]} to {plan.test[-1]}", "status": tested.row(plan.future[0])["status"]}
    return about | {f"{error} / naive": round(ratio, 2) for error, ratio in ratios.items()}


def publish(panel: Panel, files: Mapping[str, Mapping[str, bytes]], settings: ForecastSettings) -> Output:
    """From each model's files. Whatever concerns a year, its model and intervals too, comes from earlier years."""
    plan = Plan.of(panel, settings)
    backtests: dict[str, Backtest] = {name: saving.load(each, "backtest") for name, each in files.items()}
    backtests["blend"] = blend(panel, {name: backtests[name] for name in BLEND})
    naive, start = backtests["naive"], plan.future[0]
    candidates = {name: backtests[name] for name in PUBLISHABLE}
    chosen = {year: best(candidates, naive, plan, year) for year in (*plan.test, start)}
    scores, choices = [], []
    for name, tested in backtests.items():
        for year, winner in chosen.items():
            row = {"model": name, "year": year, "status": tested.row(year)["status"], "published": name == winner}
            choices.append(row | {"earlier_error": tested.loss(naive, plan.before(year))})
            if year in plan.test:
                scores.append(row | tested.row(year) | interval_scores(panel, plan, tested, year))
    intervals = {
        name: [Intervals.before(panel, plan, tested, start, panel.steps(year)) for year in plan.future]
        for name, tested in backtests.items()
        if start in tested.forecasts
    }
    name = chosen[start]
    pairs, regions = forecast_rows(panel, name, backtests[name].forecasts[start], intervals[name])
    procedure = Backtest(scores={year: backtests[chosen[year]].scores[year] for year in plan.test})
    announce(name, procedure.ratios(naive, plan.test))
    return Output(
        {
            tables.FORECASTS: pairs,
            tables.REGION_FORECASTS: regions,
            tables.SCORES: pd.DataFrame(scores),
            tables.CHOICES: pd.DataFrame(choices),
        },
        saving.save(Choice(name, panel.years[-1], intervals), "choice"),
        metadata={"published model": name, **summary(procedure, panel, plan)},
    )


def blend(panel: Panel, members: dict[str, Backtest]) -> Backtest:
    mean = Backtest(failures={year: f"{name} {why}" for name, m in members.items() for year, why in m.failures.items()})
    for year in members[BLEND[0]].forecasts.keys() - mean.failures.keys():
        mean.add(panel, year, np.mean([member.forecasts[year] for member in members.values()], axis=0))
    return mean


def forecast_rows(
    panel: Panel, model: str, means: np.ndarray, intervals: list[Intervals]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of `forecasts` and of `region_forecasts`, for the years that follow the panel."""
    ids, last = pd.array(panel.regions, dtype="str"), panel.until(panel.years[-1], 1)
    pairs, regions = [], []
    for year, (flows, errors) in enumerate(zip(means, intervals, strict=True), start=panel.years[-1] + 1):
        for measure, (mean, size) in measures(panel, flows).items():
            lower, median, upper = errors.bounds(measure, mean, size, last.unit, last.whole)
            rows = {"year": year, "forecast": mean, "median": median, "lower": lower, "upper": upper, "model": model}
            if measure == "pair":
                ends = {"origin": ids[panel.origin], "destination": ids[panel.destination]}
                pairs.append(pd.DataFrame(ends | rows)[mean > 0])
            else:
                regions.append(pd.DataFrame({"region_id": ids, "measure": measure, **rows}))
    return pd.concat(pairs, ignore_index=True), pd.concat(regions, ignore_index=True)


def announce(name: str, ratios: dict[str, float]) -> None:
    log.log(
        logging.WARNING if ratios["rmse"] + ratios["mae"] > 2 else logging.INFO,
        'Publishing the model %s. On the test years, the forecast had %.2f times the error of "same as last year".',
        name,
        ratios["rmse"],
    )
