"""Distinct titles to their job function, seniority and occupation: the entry point of this package."""

import numpy as np
import pandas as pd

from talent_pipeline.careers.titles.functions import function_names, job_functions, seniorities, seniority_names
from talent_pipeline.careers.titles.settings import TitlesSettings
from talent_pipeline.careers.titles.words import spelling, split

COLUMNS = ("job_function", "seniority", "occupation")
BATCH = 250_000  # titles; bounds the memory


def code_titles(
    titles: pd.Series, settings: TitlesSettings | None = None, taxonomy: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`title` and `COLUMNS` for each title (no nulls), in order. A value is null where the title leaves it unclear.

    `taxonomy` has the columns `title` and `code`; without one, no title has an occupation. What a title gets depends
    on no other title, so it is the same in every dump.
    """
    titles = pd.Series(titles, dtype="str").reset_index(drop=True)
    coder = None
    if taxonomy is not None and len(taxonomy):
        from talent_pipeline.careers.titles.occupations import OccupationCoder  # most runs need no SciPy

        coder = OccupationCoder(taxonomy)
    found = np.full((len(COLUMNS), len(titles)), -1, dtype=np.int32)
    for first in range(0, len(titles), BATCH):
        some, batch = titles[first : first + BATCH], found[:, first : first + BATCH]
        words = split(some)
        batch[0] = job_functions(words)
        batch[1] = seniorities(words, batch[0])
        if coder:
            batch[2] = coder.predict(some, words, batch[0])
    names = (function_names(), seniority_names(), coder.codes if coder else [])
    coded = pd.DataFrame({"title": titles})
    for column, numbers, values in zip(COLUMNS, found, names, strict=True):
        coded[column] = pd.array(values, dtype="str").take(numbers, allow_fill=True)
    return _overridden(coded, settings) if settings and settings.overrides else coded


def _overridden(coded: pd.DataFrame, settings: TitlesSettings) -> pd.DataFrame:
    """A value of the user's own, such as a further function, is kept. One of ours gets our spelling."""
    ours = {name.casefold(): name for name in (*function_names(), *seniority_names())}
    keys, written = spelling(pd.Series(list(settings.overrides))), spelling(coded["title"])
    for column in COLUMNS:
        given = (getattr(override, column) for override in settings.overrides.values())
        values = {k: ours.get(v.casefold(), v) or None for k, v in zip(keys, given, strict=True) if v is not None}
        chosen = written.isin(values)
        coded.loc[chosen, column] = written[chosen].map(values).astype("str")
    return coded
