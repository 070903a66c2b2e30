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
        elif roster.period is None and _moves_with_time(column, start, until, y == 1):
            leaks.setdefault(name, "it changes with time, and a leaver's value dates from their exit")
        elif roster.period is None and _written_on_leaving(column, start, until, y == 1, timeline.first(12)):
            leaks.setdefault(name, "one of its values is mostly given on leaving")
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


def _moves_with_time(column: pd.Series, hired: np.ndarray, until: np.ndarray, left: np.ndarray) -> bool:
    """Whether, among people hired together, a roster's column follows the months since the exit, as pay and tenure do.

    Such a value tells when someone left. A fixed cause of leaving is also commoner among early leavers, but it follows
    their `_surprise` more closely.
    """
    if kind_of(column) == CATEGORY:
        views = _level_marks(column)
    else:
        views = np.column_stack([column.isna(), column.rank().fillna(column.count() / 2)])
    views, cohort = _standard(views.astype(float)), [hired, np.square(hired - hired.mean())]
    (by_exit, by_leaving), (error, _) = _slopes(views, [until, left, *cohort])
    by_time, by_cause = np.divide(*_slopes(views, [until, _surprise(hired, until, left), *cohort]))
    moves = by_exit > np.maximum(_ERRORS * error, 2 * by_leaving).clip(_LEAST_SLOPE)
    return bool((moves & (by_time > by_cause)).any())


def _level_marks(column: pd.Series) -> np.ndarray:
    """Who has a blank, and who has each of the commonest values."""
    return np.column_stack([column.isna(), *(column == level for level in column.value_counts().index[:_LEVELS])])


def _slopes(views: np.ndarray, columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The size of each view's slope on the first two columns, and its standard error."""
    causes = _standard(np.column_stack(columns))
    inverse = np.linalg.pinv(causes.T @ causes)
    slopes = inverse @ causes.T @ views
    # Rare levels vary more than the usual formula says, so the errors are robust ones.
    errors = np.sqrt(
        np.square(inverse @ causes.T) @ np.square(views - causes @ slopes) + inverse.diagonal()[:, None] / 2
    )
    return np.abs(slopes[:2]), errors[:2] + 1e-12


def _surprise(hired: np.ndarray, until: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Martingale residuals: 1 for a leaver, less the hazard that each has been through (Nelson-Aalen, by tenure)."""
    begin, end = (until[left].min(initial=NOW) - 1 - hired).clip(0), until - hired
    begin, size = np.minimum(begin, end), end.max() + 2
    at_risk = np.cumsum(np.bincount(begin + 1, minlength=size) - np.bincount(end + 1, minlength=size))
    hazard = np.cumsum(np.bincount(end[left], minlength=size) / np.maximum(at_risk, 1))
    return left - (hazard[end] - hazard[begin])


def _written_on_leaving(column: pd.Series, hired: np.ndarray, until: np.ndarray, left: np.ndarray, first: int) -> bool:
    """Whether a roster's column has a value, such as a leave balance of 0, whose holders run out as `as_of` nears.

    New hires bring a true cause of leaving back, so its hazard ratio holds. That of a mark on leavers soars at the end.
    """
    views = _level_marks(column)
    turn, ratios, variance = NOW - max((NOW - first) // 5, 1), [], 0.0
    for begin, end in ((first, turn), (turn, NOW)):
        months = (np.minimum(until, end) - np.maximum(hired, begin)).clip(0)
        exits = left & (begin < until) & (until <= end)
        counts = np.array([views[exits].sum(axis=0), (~views[exits]).sum(axis=0)]) + 0.5
        ratios.append(np.log(counts[0] / counts[1] * (months @ ~views + 1) / (months @ views + 1)))
        variance += (1 / counts).sum(axis=0)
    run_out = counts[0] > views[~left].sum(axis=0)
    return bool((run_out & (ratios[1] - ratios[0] > (_ERRORS - 1) * np.sqrt(variance))).any())


def _standard(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-12)
