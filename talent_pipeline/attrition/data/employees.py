"""Reading the attrition folder."""

import logging

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.outcome import LABEL_NAMES, read_outcome
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.errors import InputError
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.names import listing
from talent_pipeline.tabular.staff import Problem, Staff, prepare

log = logging.getLogger(__name__)

_FEWEST = 3  # a model that is being tuned goes without two folds, and needs one left


def read_employees(rows: Rows, settings: AttritionSettings, seed: int) -> Staff:
    def classify(label: pd.Series) -> np.ndarray:
        y, left = read_outcome(label, settings.left)
        stayers, leavers = int((y == 0).sum()), int((y == 1).sum())
        if min(stayers, leavers) < _FEWEST:
            raise InputError(
                f'By "{label.name}", {leavers} left and {stayers} stayed. A backtest needs at least {_FEWEST} of each.'
            )
        log.info('Taking %s in "%s" to mean that the person left.', listing(left), label.name)
        return y

    problem = Problem("attrition", LABEL_NAMES, classify, leaving=True, link_equal_rows=True, period=settings.period)
    return prepare(rows, problem, settings, seed)
