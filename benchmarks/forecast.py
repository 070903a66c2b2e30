"""The forecast on public flows: accuracy, the paper's comparison, and speed.

The literal network needs 7 GB. AutoETS runs if STATSFORECAST_PYTHON names a Python that has statsforecast and pyarrow.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from benchmarks.harness import cpu_seconds, peak_mb, show
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.forecast import results, studies, tables
from talent_pipeline.forecast.backtest import Plan, backtest
from talent_pipeline.forecast.models.naive import Naive
from talent_pipeline.forecast.panel import Panel
from talent_pipeline.forecast.scores import score
from talent_pipeline.forecast.settings import ForecastSettings

SETS = ("scholars", "orcid", "us_counties_1200")
ERRORS = ["rmse", "mae", "rmse_nonzero", "mae_nonzero"]
DEFAULTS = ForecastSettings()
Value = TypeVar("Value")

AUTO_ETS = """
import sys, time, numpy as np, pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS
series, years = pd.read_parquet(sys.argv[1] + "/series.parquet"), int(sys.argv[2])
engine = StatsForecast([AutoETS()], freq=1, n_jobs=1)
engine.forecast(df=series[series.unique_id == series.unique_id[0]], h=1)
start = time.process_time()
forecasts = engine.cross_validation(df=series, h=1, n_windows=years, refit=True)
print(time.process_time() - start)
forecasts.to_parquet(sys.argv[1] + "/forecasts.parquet")
"""


def load(data: Path, name: str) -> Panel:
    flows = pd.read_parquet(data / "flows" / f"{name}.parquet")
    if name == "orcid":  # earlier years are thin, and later ones under-reported
        flows = flows[flows["year"].between(1995, 2014)]
    years = pd.DataFrame({"year": flows["year"].unique(), "status": "complete"})
    regions = pd.read_csv(data / "flows" / "us_county_regions.csv", dtype={"region_id": str})
    return Panel.from_history(FlowHistory.from_tables(flows, years, regions))


def accuracy(data: Path) -> None:
    """Errors as ratios to "same as last year"."""
    for name in SETS:
        panel = load(data, name)
        files = {m: results.train_model(m, panel, DEFAULTS, 0).model for m in ("naive", "pooled", "cnn_rnn")}
        scores = results.publish(panel, files, DEFAULTS).tables[tables.SCORES]
        scores = pd.concat([scores, scores[scores["published"]].assign(model="published")])
        means = scores.groupby("model", sort=False).mean(numeric_only=True)
        table = means[[*ERRORS, "net_flow_mae"]] / means.loc["naive", [*ERRORS, "net_flow_mae"]]
        print(name)
        show(table.join(means[["common_part", "coverage"]]).reset_index())


def paper(data: Path) -> None:
    for name in SETS:
        panel = load(data, name)
        files = {m: results.train_model(m, panel, DEFAULTS, 0).model for m in ("naive", "pooled")}
        tuned = studies.compare_models(panel, files, DEFAULTS, 0).tables[tables.PAPER_SCORES]
        table = tuned.groupby("model", sort=False)[ERRORS].mean()
        print(name)
        show(table.reset_index())
        lengths = studies.compare_history_lengths(panel, DEFAULTS, 0).tables[tables.HISTORY_SCORES]
        show((lengths.groupby("history_years")[ERRORS].mean() / table.loc["naive"]).reset_index())
    print(f"Peak memory: {peak_mb():,.0f} MB")


def networks(data: Path) -> None:
    literal, literal_mb = alone(literal_epoch, data)
    rows = [
        ("literal dense network, one epoch", literal, literal_mb),
        ("CNN-RNN, one epoch", *alone(basis_epoch, data)),
    ]
    show(
        {"work": work, "cpu_s": seconds, "literal epochs": seconds / literal, "per epoch": literal / seconds, "MB": mb}
        for work, seconds, mb in rows
    )


def alone(work: Callable[..., Value], *arguments: object) -> Value:
    """Runs in a new process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def epoch_seconds(network, inputs, targets, epochs: int) -> float:
    import torch

    from talent_pipeline.modelling.training import train

    optimizer = torch.optim.SGD(network.parameters(), 0.01)

    def fit(count: int) -> None:
        train(optimizer, lambda _: torch.nn.functional.mse_loss(network(inputs), targets), lambda: [None], count)

    fit(1)
    return cpu_seconds(lambda: fit(epochs)) / epochs


def literal_epoch(data: Path) -> tuple[float, float]:
    from talent_pipeline_tests.forecast.literal import LiteralNetwork, dense

    panel = load(data, "us_counties_1200")
    logs, targets = np.log1p(panel.flows[:-1]), panel.flows[5:]
    inputs, targets = dense(panel, logs - logs.mean(axis=0)), dense(panel, targets - targets.mean(axis=0)).flatten(1)
    return epoch_seconds(LiteralNetwork(panel.size), inputs, targets, 2), peak_mb()


def basis_epoch(data: Path) -> tuple[float, float]:
    from talent_pipeline.forecast.models.cnn_rnn.model import CnnRnn

    return epoch_seconds(*CnnRnn().prepare(load(data, "us_counties_1200")), 100), peak_mb()


def batched_svr(data: Path) -> None:
    """Both sides get the same cells, and are timed once their libraries are loaded."""
    from sklearn.svm import SVR

    from talent_pipeline.forecast.models.svr import Svr, solve_svr

    panel = load(data, "scholars")
    model = Svr().fit(panel)
    kernel = np.exp(-model.gamma * model.distances(model.years))
    targets = ((panel.flows[model.lags :] - model.centre) / np.maximum(model.scale, 1e-12))[:, model.scale > 0]
    start = time.process_time()
    fits = [SVR(kernel="precomputed", C=model.cost, epsilon=model.epsilon).fit(kernel, y) for y in targets.T]
    loop = time.process_time() - start
    batch = cpu_seconds(lambda: solve_svr(kernel, targets, model.cost, model.epsilon))
    dual, intercept = solve_svr(kernel, targets, model.cost, model.epsilon)
    gap = np.abs([fit.predict(kernel) for fit in fits[::20]] - (kernel @ dual + intercept).T[::20]).max()
    show([{"cells": len(fits), "scikit-learn_s": loop, "batched_s": batch, "faster": loop / batch, "largest gap": gap}])


def against_auto_ets(data: Path) -> None:
    """The test years, one year ahead, with a refit for each. Both sides are warmed up first."""
    from talent_pipeline.forecast.models.pooled.model import Pooled

    panel = load(data, "scholars")
    years = Plan.of(panel, ForecastSettings()).test
    Pooled().fit(panel.until(panel.years[1]))
    panel.memo.clear()
    start = time.process_time()
    scores = {"pooled": backtest(Pooled(horizon=1), panel, years).scores}
    seconds = {"pooled": time.process_time() - start}
    if python := os.environ.get("STATSFORECAST_PYTHON"):
        pairs = np.flatnonzero(panel.flows.any(axis=0))
        series = pd.DataFrame(
            panel.flows[:, pairs], pd.Index(panel.years, name="ds"), pd.Index(pairs, name="unique_id")
        )
        with tempfile.TemporaryDirectory() as folder:
            series.unstack().rename("y").reset_index().to_parquet(Path(folder, "series.parquet"))
            seconds["AutoETS"] = float(subprocess.check_output([python, "-c", AUTO_ETS, folder, str(len(years))]))
            ets = pd.read_parquet(Path(folder, "forecasts.parquet")).pivot(index="ds", columns="unique_id")["AutoETS"]
        scores["AutoETS"] = {y: score(panel, y, panel.embed(ets.loc[y].clip(0).to_numpy(), pairs)) for y in years}
    naive = pd.DataFrame(backtest(Naive(), panel, years).scores).mean(axis=1)
    show(
        {"model": name, "cpu_s": seconds[name], "time / pooled": seconds[name] / seconds["pooled"]}
        | (pd.DataFrame(scores[name]).mean(axis=1) / naive)[["rmse", "mae"]].to_dict()
        for name in scores
    )


BENCHMARKS = [accuracy, paper, networks, batched_svr, against_auto_ets]
