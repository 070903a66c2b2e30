"""Forecasting from the saved models, without training."""

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.panel import read_panel
from talent_pipeline.forecast.results import BLEND
from talent_pipeline.forecast.rows import Choice
from talent_pipeline.forecast.tables import FORECASTS, REGION_FORECASTS
from talent_pipeline.lake.store import Lake
from talent_pipeline.modelling import saving


def forecast_from_saved(lake: Lake, model: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of `forecasts` and `region_forecasts` for the lake's flows, which may be newer than the model.

    `model` is `naive`, `pooled`, `cnn_rnn` or `blend`; by default the published one. `cnn_rnn` and `blend` raise
    CannotRun if the pairs of regions have changed. Small flows are not hidden in these rows.
    """
    files = lake.read_model("forecast")
    if "choice.json" not in files:  # a lake of format 1 that has not been run since, or one without a forecast
        stored = lake.read(FORECASTS)
        if stored.empty:
            raise InputError("No forecast model was trained, because the history is too short.")
        if model not in (None, stored["model"].iloc[0]):
            raise InputError(f"This release has not trained `{model}`. Run `talent-pipeline run forecast` first.")
        return stored, lake.read(REGION_FORECASTS)
    choice: Choice = saving.load(files, "choice")
    name, panel = model or choice.published, read_panel(lake, patterns=True)
    if name not in choice.ahead:
        raise InputError(f"There is no trained model `{name}`. Choose from {', '.join(choice.ahead)}.")
    if not panel.years or panel.years[-1] < choice.last_year:
        raise InputError(f"The model was trained on flows up to {choice.last_year}, and these end before that.")
    past = panel.until(panel.years[-1])
    members = [Forecaster.load(lake.read_model(each), each) for each in (BLEND if name == "blend" else [name])]
    means = [panel.embed(member.predict(past, choice.years(panel)), past.columns) for member in members]
    pairs, regions, _ = choice.rows(panel, name, np.mean(means, axis=0))
    return pairs, regions
