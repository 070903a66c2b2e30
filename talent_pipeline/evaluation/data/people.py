"""Reading the evaluation folder."""

import logging

import numpy as np
import pandas as pd

from talent_pipeline.evaluation.data.scale import LABEL_NAMES, read_scale
from talent_pipeline.evaluation.settings import EvaluationSettings
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.names import listing
from talent_pipeline.tabular.staff import Problem, Staff, prepare

log = logging.getLogger(__name__)


def read_people(rows: Rows, settings: EvaluationSettings, seed: int) -> tuple[Staff, list[str]]:
    """The prepared table, and the names of its grades from worst to best."""
    grades: list[str] = []

    def classify(label: pd.Series) -> np.ndarray:
        scale = read_scale(label, settings.grades, settings.ungraded)
        grades.extend(scale.grades)
        log.info("From worst to best, the grades are %s.", listing(grades, len(grades)))
        if scale.ungraded:
            log.info("Taking %s to mean no grade.", listing(scale.ungraded))
        return scale.places

    return prepare(rows, Problem("evaluation", LABEL_NAMES, classify), settings, seed), grades
