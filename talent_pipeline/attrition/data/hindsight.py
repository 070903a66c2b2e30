"""The leak guard of a dated table: columns that hold more than was known at a past cut-off."""

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.timeline import NEVER, NOW, Timeline
from talent_pipeline.errors import InputError
from talent_pipeline.tabular.columns import CATEGORY, DATE, kind_of
from talent_pipeline.tabular.folds import Folds
from talent_pipeline.tabular.leaks import exit_leaks, reproduces
from talent_pipeline.tabular.roster import Roster

_ERRORS = 4.0
_LEAST_SLOPE = 0.05
_LEVELS = 12


def hindsight_leaks(
    typed: pd.DataFrame, y: np.ndarray, folds: Folds, roster: Roster, timeline: Timeline, at: np.ndarray
) -> dict[str, str]:
    """`typed` and `y`, which says who ever leaves, have a row for each of the timeline's entries `at`."""
    leaks = exit_leaks(typed, y, folds)
    start, until = timeline.start[at], np.minimum(timeline.until[at], NOW)
    for name, column in typed.items():
        if kind_of(column) == DATE and (column.to_numpy() > timeline.days[start] + 1).mean() > 0.05:
            leaks.setdefault(name, "it holds dates from after the cut-offs")
        elif roster.period is None and _moves_with_time(column, start, NOW - until, y):
            leaks.setdefault(name, "it changes with time, and a leaver's value dates from their exit")
        elif roster.period is not None and _marks_the_end(column, timeline, at, folds):
            if not roster.having("label") and not roster.having("exit date"):
                raise InputError(
                    f'People vanish from the snapshots right after "{name}" marks them, so it may be the label. '
                    f'Under [attrition] in pipeline.toml, set label = "{name}", or list it in ignore = [...].'
                )
            leaks.setdefault(name, "it marks a leaver's last row")
    return leaks


def _marks_the_end(column: pd.Series, timeline: Timeline, at: np.ndarray, folds: Folds) -> bool:
    settled = (timeline.until[at] < NEVER) & (folds.fold >= 0)
    last = (timeline.leaves[at] == timeline.until[at])[settled].astype(np.intp)
    return 0 < last.sum() < len(last) and reproduces(column[settled], last, folds.fold[settled])


def _moves_with_time(column: pd.Series, hired: np.ndarray, gone: np.ndarray, left: np.ndarray) -> bool:
    """Whether, among people hired together, a roster's column follows the months since the exit, as pay and tenure do.

    Such a value tells when someone left. A fixed cause of leaving is also commoner among early leavers, but it sets
    all leavers apart from stayers about as much.
    """
    if kind_of(column) == CATEGORY:
        views = np.column_stack([column.isna(), *(column == level for level in column.value_counts().index[:_LEVELS])])
    else:
        views = np.column_stack([column.isna(), column.rank().fillna(column.count() / 2)])
    causes = np.column_stack([gone, left, hired, np.square(hired - hired.mean())])
    views, causes = _standard(views.astype(float)), _standard(causes)
    inverse = np.linalg.pinv(causes.T @ causes)
    slopes = inverse @ causes.T @ views
    # Rare levels vary more than the usual formula says, so the errors are robust ones.
    errors = np.sqrt(
        np.square(inverse @ causes.T) @ np.square(views - causes @ slopes) + inverse.diagonal()[:, None] / 2
    )
    by_exit, by_leaving = np.abs(slopes[:2])
    return bool((by_exit > np.maximum(_ERRORS * errors[0], 2 * by_leaving).clip(_LEAST_SLOPE)).any())


def _standard(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-12)
