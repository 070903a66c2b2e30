"""Each rater's leniency: a random effect on what the indicators leave unexplained.

    given place - expected place = m + u_rater + e,   u ~ N(0, t²),   e ~ N(0, s²)

The expected place comes from a model that saw neither the rater nor the person. t² is DerSimonian and Laird's (1986)
estimate, so where raters differ no more than chance would have it, every leniency is 0.
"""

import numpy as np
import pandas as pd

_Z = 1.96
_NOTABLE = 0.25  # grades


def leniencies(rater: pd.Series, person: pd.Series, residual: np.ndarray) -> pd.DataFrame:
    """For `tables.RATERS`. Rows without a rater or a residual do not count, and a person's rows count as one."""
    rows = pd.DataFrame({"rater": rater, "person": person, "residual": residual}).dropna()
    people = rows.groupby(["rater", "person"])["residual"].mean()
    table = people.groupby("rater").agg(people="size", mean="mean")
    sizes, spare = table["people"], len(people) - len(table)
    if len(table) < 2 or not spare:
        return pd.DataFrame(columns=["rater", "people", "leniency", "lower", "upper"])
    within = np.square(people - people.groupby("rater").transform("mean")).sum() / spare + 1e-9
    excess = (sizes * np.square(table["mean"] - people.mean())).sum() - (len(table) - 1) * within
    between = max(excess / (len(people) - np.square(sizes).sum() / len(people)), 0)
    trust = between / (between + within / sizes)
    # Against the mean, one very lenient rater would make all the others look harsh.
    leniency = trust * (table["mean"] - table["mean"].repeat(sizes).median())
    # t² is itself uncertain, so the interval is never narrower than the rater's own people allow.
    reach = _Z * np.sqrt(within / sizes + within / len(people))
    return table[["people"]].assign(leniency=leniency, lower=leniency - reach, upper=leniency + reach).reset_index()


def leanings(raters: pd.DataFrame, rater: pd.Series) -> np.ndarray:
    """For each row, its rater's leniency where that is clear and notable, else 0."""
    clear = raters[(raters["lower"] * raters["upper"] > 0) & (raters["leniency"].abs() >= _NOTABLE)]
    return rater.map(clear.set_index("rater")["leniency"]).fillna(0).to_numpy(float)
