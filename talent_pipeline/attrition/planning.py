"""From people's risks to figures for planning: expected leavers with intervals, and retention curves."""

from itertools import pairwise

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.timeline import NOW, Timeline

EVERYONE = "(all)"
_Z = 1.2816  # an 80% interval
_POINTS = np.array([0, 3, 6, 9, 12, 18, 24, 36, 48, 60, 84, 120, 180, 240])


def expected_leavers(risk: np.ndarray, group: np.ndarray, spread: float) -> pd.DataFrame:
    """By group: `people`, `expected_leavers`, and the whole numbers within an 80% interval.

    The variance is that of independent exits, plus `spread` times the squared mean for what hits a whole group.
    """
    rows = pd.DataFrame({"risk": risk, "variance": risk * (1 - risk)}).groupby(group)
    people, mean = rows.size(), rows["risk"].sum()
    reach = _Z * np.sqrt(rows["variance"].sum() + spread * mean**2)
    lower, upper = np.minimum(np.ceil(mean - reach), np.floor(mean)), np.maximum(np.floor(mean + reach), np.ceil(mean))
    return pd.DataFrame(
        {"people": people, "expected_leavers": mean, "lower": lower.clip(0), "upper": upper.clip(upper=people)}
    )


def past_spread(examples: pd.DataFrame, group: np.ndarray | None = None) -> float:
    """The squared relative error of a group's expected leavers, beyond luck, over `Hazards.examples`.

    It is that of the overall rate, plus how much further than luck the groups strayed from the model in past steps.
    """
    expected = examples["weight"] * examples["hazard"]
    miss = examples["weight"] * examples["left"] - expected
    cells = pd.DataFrame({"expected": expected, "miss": miss, "luck": miss**2})
    cells = cells.groupby([examples["cutoff"], *([] if group is None else [group])]).sum()
    excess = (cells["miss"] ** 2 - cells["luck"]).sum() / (cells["expected"] ** 2).sum()
    return max(excess, 0) + 1 / max(examples["left"].sum(), 1)


def retention(timeline: Timeline, horizon: int, hired: np.ndarray, department: np.ndarray | None) -> pd.DataFrame:
    """Kaplan-Meier curves. People count from when the history first sees them, so long-serving survivors add no bias.

    `hired` and `department` have a value for each entry of the timeline.
    """
    since, origin = "hire", np.where(np.isnat(hired), np.nan, np.searchsorted(timeline.days, hired))
    if np.isnan(origin).all():
        since, origin = "first snapshot", pd.Series(timeline.start).groupby(timeline.person).transform("min").to_numpy()
    begin = np.maximum(timeline.start, timeline.first(horizon))
    end = np.minimum.reduce([timeline.until, timeline.lost, np.full(len(begin), NOW)])
    left = timeline.leaves == end
    if timeline.snapshots is None:  # a roster also shows who left in the month of joining
        end = end + (left & (end == origin) & (begin == origin))
    rows = pd.DataFrame(
        {"person": timeline.person, "begin": (begin - origin).clip(0), "end": end - origin, "left": left}
    )
    rows = rows[rows["end"] > rows["begin"]].astype({"begin": int, "end": int})
    groups = [(EVERYONE, rows), *(rows.groupby(department[rows.index]) if department is not None else ())]
    curves = [{"department": name, "since": since} | point for name, own in groups for point in _curve(own)]
    return pd.DataFrame(curves)


def _curve(rows: pd.DataFrame) -> list[dict[str, object]]:
    """Up to the last point that anyone was followed to without a gap."""
    begin, end, left, person = (rows[name].to_numpy() for name in ("begin", "end", "left", "person"))
    size = max(end.max(initial=0), _POINTS[-1]) + 2
    at_risk = np.cumsum(np.bincount(begin + 1, minlength=size) - np.bincount(end + 1, minlength=size))
    leavers = np.bincount(end[left], minlength=size)
    retained = np.cumprod(1 - leavers / np.maximum(at_risk, 1))
    points = []
    for previous, months in pairwise(_POINTS):
        if not at_risk[months]:
            break
        people = len(np.unique(person[(begin < months) & (end > previous)]))
        gone = leavers[previous + 1 : months + 1].sum()
        points.append({"months": months, "retained": retained[months], "people": people, "leavers": gone})
    return points
