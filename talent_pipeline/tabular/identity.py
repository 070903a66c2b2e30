"""Who each row is about, and when it held: the id and the period, found by their names or else by their values."""

import re
from collections.abc import Iterator
from itertools import product
from math import comb

import numpy as np
import pandas as pd

from talent_pipeline.errors import InputError, ask
from talent_pipeline.reading.date_words import fold, month_named
from talent_pipeline.reading.names import NAMES
from talent_pipeline.tabular.columns import CATEGORY, DATE, NUMBER, kind_of
from talent_pipeline.tabular.features import as_floats
from talent_pipeline.tabular.names import listing, squash, words
from talent_pipeline.tabular.protected import is_protected

Period = tuple[str, ...]  # one column, a year beside a part of it, or none

_PERSON = r"(employee|emp|empl|staff|person|personnel|pers|personal|worker|associate|teacher|mitarbeiter)"
_ID_NAMES = (
    rf"{_PERSON}(id|number|num|no|nr|nummer|code|key|ref)|id{_PERSON}",
    "|".join(map(squash, NAMES["person_id"])),
)
_ID_HINT = re.compile(r"(?!position|job|manager).*(id|number|num|no|nr|nummer|code|key|ref|badge|matrícula|legajo)")
_PERIOD_NAME = re.compile(r".*(year|period|month|quarter|snapshot|asof|cycle)(date)?|年份|年度")
_PART_NAME = re.compile(r".*(month|monat|mes|mois|period|月|月份)|.*(?P<quarter>quarter|qtr|quartal|季度)")
_MONTHS_IN = {"q": 3, "h": 6, "m": 1, "p": 1, "": 1, "w": 12 / 53}
_MOST_CLASHES = 0.05
_FEWEST_PEOPLE = 20
_FEWEST_BY_CHANCE = 10  # pairs of rows; the absence of fewer shows nothing


def id_by_name(text: pd.DataFrame, section: str) -> str | None:
    for pattern in _ID_NAMES:
        matches = [name for name in text if re.fullmatch(pattern, squash(name)) and text[name].nunique() > 2]
        if len(matches) > 1:
            raise ask(
                f"The id of the {section} table is not obvious. Candidates: {listing(matches)}.",
                section,
                f'id = "{matches[0]}"',
            )
        if matches:
            return matches[0]
    return None


def id_by_values(typed: pd.DataFrame) -> str | None:
    """The column that tells people apart, from the surest evidence to the weakest.

    Its values repeat, but far less often within one period than chance would have it. Or they repeat, and each always
    comes with the same sex, birth date and the like. Or they are codes that differ in every row.
    """
    typed = typed.drop_duplicates()
    sizes = {name: column.value_counts() for name, column in typed.items() if _may_be_id(column)}
    # A salary can be as peculiar to a person as an id, but it is a number, and a raise gives it one more value.
    names = sorted(
        sizes, key=lambda name: (not _ID_HINT.fullmatch(squash(name)), kind_of(typed[name]), len(sizes[name]))
    )
    repeating = [name for name in names if len(sizes[name]) <= 0.8 * len(typed)]
    for name, period in product(repeating, list(_periods(typed))):
        by_chance = _pairs(sizes[name]) * _pairs(typed.value_counts(list(period))) / comb(len(typed), 2)
        clashes = typed.duplicated([name, *period]).sum()
        telling = name not in period and by_chance >= _FEWEST_BY_CHANCE
        if telling and clashes <= _MOST_CLASHES * min(by_chance, len(typed)):
            return name
    protected = [name for name, column in typed.items() if is_protected(name, column)]
    lasting = [name for name in protected if kind_of(typed[name]) != NUMBER]
    for name in repeating:
        if name not in protected and _keeps_attributes(typed, name, lasting):  # an age, too, settles an age band
            return name
    for name in names:
        coded = kind_of(typed[name]) == CATEGORY and typed[name].astype("str").str.fullmatch(r"\S*\d\S*").all()
        if len(sizes[name]) == len(typed) and (coded or _ID_HINT.fullmatch(squash(name))):
            return name
    return None


def find_period(typed: pd.DataFrame, person: np.ndarray) -> Period:
    """The coarsest time that tells a person's repeated rows apart, or else most of them: some hold two posts."""
    if (repeats := pd.Series(person).duplicated().mean()) < 0.2:
        return ()
    typed = typed.set_index(person, append=True).droplevel(0)
    clashes = {}
    for period in _periods(typed):
        clashes[period] = typed[list(period)].reset_index().duplicated().mean()
        if clashes[period] < _MOST_CLASHES:
            return period
    return next((period for period in clashes if clashes[period] < repeats / 3), ())


def day_in_name(file: str) -> str | None:
    """The day that a file or sheet is named after. A month, quarter or year gives its last day."""
    if found := re.search(r"(?<!\d)((?:19|20)\d\d)[-_. ]?(0[1-9]|1[0-2])[-_. ]?([0-2]\d|3[01])(?!\d)", file):
        return "-".join(found.groups())
    month = _last_month([word for word in words(file) if word.isdigit() or word == "q" or month_named(fold(word))])
    return month and str((np.datetime64(month) + 1).astype("datetime64[D]") - 1)


def read_period(typed: pd.DataFrame) -> np.ndarray:
    """From the period's columns: dates, with a year, quarter or month as its last day. A counter stays numbers."""
    first = typed.iloc[:, 0]
    if kind_of(first) == DATE:
        return first.to_numpy("datetime64[D]")
    codes = typed.groupby(list(typed), sort=False, dropna=False).ngroup().to_numpy()
    part = _PART_NAME.fullmatch(squash(typed.columns[-1])) if typed.shape[1] > 1 else None
    months = [_last_month(values, bool(part and part["quarter"])) for values in typed.drop_duplicates().to_numpy()]
    if None not in months:
        return ((np.array(months, "datetime64[M]") + 1).astype("datetime64[D]") - 1)[codes]
    if kind_of(first) == NUMBER and not first.hasnans:
        return as_floats(first)
    raise InputError(
        f'The period "{first.name}" cannot be put in order. Write every value as a year, a date, a number, '
        "or like 2021-Q3."
    )


def discord(typed: pd.DataFrame, name: str, other: str) -> float:
    """How often rows with one value of `name` differ in `other`, where chance has 1. NaN if too few could."""
    rows = typed[[name, other]].dropna()
    pairs = _pairs(rows[name].value_counts())
    by_chance = pairs * (1 - (rows[other].value_counts(normalize=True) ** 2).sum())
    return (pairs - _pairs(rows.value_counts())) / by_chance if by_chance >= _FEWEST_BY_CHANCE else np.nan


def _may_be_id(column: pd.Series) -> bool:
    whole = kind_of(column) == CATEGORY or (kind_of(column) == NUMBER and (column.dropna() % 1 == 0).all())
    return bool(whole and column.isna().mean() < 0.02 and column.nunique() >= _FEWEST_PEOPLE)


def _keeps_attributes(typed: pd.DataFrame, name: str, attributes: list[str]) -> bool:
    """Whether rows with one value of `name` next to never differ in one of the attributes, and seldom in any.

    Both count against chance, since a team's rows also agree on what is rare, and on their manager's sex.
    """
    ratios = pd.Series([discord(typed, name, attribute) for attribute in attributes], dtype=float)
    return bool(ratios.min() < 0.02 and ratios.max() < 0.8)


def _pairs(sizes: pd.Series) -> float:
    """The pairs of rows within groups of these sizes."""
    return float((sizes * (sizes - 1) / 2).sum())


def _periods(typed: pd.DataFrame) -> Iterator[Period]:
    """Columns that could be a period: single ones from the coarsest on, then years with their parts, then counters."""
    distinct = typed.nunique()
    names = [name for name in distinct.sort_values(kind="stable").index if typed[name].isna().mean() < _MOST_CLASHES]
    years = [
        n for n in names if kind_of(typed[n]) != DATE and all(_last_month([v]) for v in typed[n].dropna().unique())
    ]
    yield from ((name,) for name in names if distinct[name] > 1 and (name in years or kind_of(typed[name]) == DATE))
    yield from product(years, [name for name in names if _PART_NAME.fullmatch(squash(name)) and distinct[name] <= 12])
    yield from ((name,) for name in names if _PERIOD_NAME.fullmatch(squash(name)) and kind_of(typed[name]) == NUMBER)


def _last_month(values: np.ndarray | list[object], quarters: bool = False) -> str | None:
    """`2021-09` for 202109, for `Q3 2021` and for a year beside its month. A year alone ends in December."""
    text = " ".join(f"{value:.12g}" if isinstance(value, float) else str(value) for value in values).casefold()
    text = re.sub(r"^fy ?(\d\d)(?!\d)", r"20\1 ", text)
    if not (year := re.search(r"(?<!\d)(19|20)\d\d", text)):
        return None
    rest = re.sub(r"fy|[\W_]", "", text[: year.start()] + text[year.end() :])
    part = re.fullmatch(r"([qhmpw]?)(\d\d?)", rest)
    if part:
        month = int(np.ceil(int(part[2]) * _MONTHS_IN[part[1] or "q" * quarters]))
    else:
        month = month_named(fold(rest)) if rest else 12
    return f"{year[0]}-{month:02}" if 1 <= month <= 12 else None
