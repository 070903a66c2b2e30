"""The periods of a statistical table: calendar years, fiscal years, and parts of years."""

import re

import numpy as np
import pandas as pd

from talent_pipeline.reading.date_forms import full_year, part_of_year
from talent_pipeline.reading.date_words import fold
from talent_pipeline.reading.dates import parse_dates
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.values import FOOTNOTE

_SO_FAR = r"(?i)\bytd\b|to date|\b(?:jan\w*|q1) ?(?:[-–]|to) ?(?!dec|q4)[a-z]\w+"
_TWO_YEARS = r"^(\d{4}|\d\d) ?(?:[-/–_]|to) ?(\d{4}|\d\d)$"
_YEAR = r"(?:19|20)\d\d"
_PLAINER = {
    r"^([12])[,. '](\d{3})$": r"\1\2",  # a year formatted as a number
    rf"{FOOTNOTE}$": "",
    r"(?i)(\d) ?(?:[*†]+|[a-fpr]|est\.?|\[.*\]|\([a-z. ]+\))$": r"\1",  # provisional, revised
    r"(?i)^[FC]Y ?(\d\d)$": r"20\1",
    r"(?i)^(?:[FCAST]?Y|YR|year|jahr) ?(\d)": r"\1",
    r"^(\d{4})(?:(K)W0|(M)M)(\d\d?)$": r"\1\2\3\4",  # Statistics Netherlands
    r"JJ00$": "",
    rf"^({_YEAR})([1-4])$": r"\1Q\2",
}


def read_periods(text: pd.Series, settings: InputSettings) -> pd.DataFrame:
    """Each text's `year`, NaN if it has none, and its `month` from 0, which is NaN for a whole year.

    A fiscal year, as in 2018-19 or 1819, is dated by its first year. `so_far` marks the likes of `2020 YTD`, and
    `span` is 12, 6 or 3 for a year, a half or a quarter, and 1 for anything else.
    """
    codes, distinct = pd.factorize(text, use_na_sentinel=False)
    values = pd.Series(distinct, dtype="str")
    so_far = values.str.contains(_SO_FAR)
    values = values.mask(so_far, values.str.extract(r"(\d{4})")[0])
    for written, plain in _PLAINER.items():
        values = values.str.replace(written, plain, regex=True)
    values = values.str.replace(r"^(\d{4})-?W(\d\d)$", _weeks_month, regex=True)
    is_code = values.dropna().str.fullmatch(r"\d{3,4}|\d{6}|\d{8}")
    if is_code.all() and len(is_code) > 1:  # 1819, 201819
        split = values.str.zfill(4).str.replace(r"^(\d{4}|\d\d)(\d{4}|\d\d)$", r"\1/\2", regex=True)
        values = split if _first_years(split).count() == values.count() else values
    # 2010-11 is a month only beside the likes of 2010-12.
    first = _first_years(values)
    has_months = (values.str.fullmatch(r"\d{4}[-/](?:0[1-9]|1[0-2])") & first.isna()).any()
    values = values.mask(first.notna() & (not has_months), first.map("{:.0f}".format))
    dates = parse_dates(values, _with_some_order(values, settings), "year")
    months = dates["month"].to_numpy(float, na_value=np.nan)
    spans = [(part_of_year(fold(value)) or (None, 1))[1] for value in values.fillna("")]
    span = np.where(dates["precision"] == "year", 12, spans)
    found = {"year": months // 12, "month": np.where(span == 12, np.nan, months % 12), "span": span, "so_far": so_far}
    return pd.DataFrame(found).take(codes).set_axis(text.index)


def without_wording(text: pd.Series) -> pd.Series:
    """Labels such as `Year ending June 2019` as their first year, if they are worded alike and no two share it."""
    labels = pd.Series(text.dropna().unique(), dtype="str")
    parts = labels.str.extract(rf"^(\D*)({_YEAR})(?:(\D+)({_YEAR}|\d\d))?(\D*)$")
    if len(labels) < 2 or parts[1].hasnans or not parts[1].is_unique or len(parts[[0, 2, 4]].drop_duplicates()) > 1:
        return text
    follows = (parts[3].astype(float) - parts[1].astype(float)).dropna() % 100 == 1
    return text.map(parts[1].set_axis(labels)) if follows.all() and labels.str.contains(r"\pL").all() else text


def with_parts(years: pd.Series, parts: pd.Series, name: str, settings: InputSettings) -> pd.Series:
    """Years joined with a column of months or quarters, where the two make a date."""
    parts = parts.str.replace(r"^([1-4])$", r"Q\1", regex=True) if name == "quarter" else parts
    joined = parts.where(parts.str.contains(_YEAR), years + " " + parts)
    periods = read_periods(joined, settings)
    is_part = periods["month"].notna() & (periods["year"] == pd.to_numeric(years, errors="coerce"))
    return years.mask(is_part, joined)


def partial_years(periods: pd.DataFrame) -> tuple[int | None, int | None]:
    """The first year if the table joins it late, and the last if the table stops before its end."""
    parts = periods.dropna(subset="month")
    months = np.unique(parts["year"] * 12 + parts["month"]).astype(int)
    last_year = int(periods["year"].max())
    so_far = last_year if periods["so_far"][periods["year"] == last_year].any() else None
    steps, whole = np.unique(np.diff(months)), set(periods["year"][periods["month"].isna()].unique())
    step = steps[0] if len(steps) else 3 if whole and len(months) else 12  # one part after whole years is a quarter
    if step >= 12:
        return None, so_far
    late = len(steps) == 1 and months[0] % 12 >= step and months[0] // 12 not in {last_year, *whole}
    early = months[-1] % 12 + step < 12 and months[-1] // 12 == last_year and last_year not in whole
    return int(months[0] // 12) if late else None, last_year if early else so_far


def _first_years(values: pd.Series) -> pd.Series:
    """The first of two years in a row, or NaN."""
    pairs = values.str.extract(_TWO_YEARS).dropna()
    first, second = pairs[0].map(full_year).astype(float), pairs[1].astype(float)
    return first[(second == first + 1) | (second == (first + 1) % 100)].reindex(values.index)


def _weeks_month(week: re.Match[str]) -> str:
    return f"{week[1]}-{min(int(week[2]) * 12 // 53 + 1, 12):02}-01"


def _with_some_order(values: pd.Series, settings: InputSettings) -> InputSettings:
    """The year is the same in either order. Periods begin on the 1st, so the number that varies more is the month."""
    parts = values.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
    month_first = parts[0].max() <= 12 and (parts[1].max() > 12 or parts[0].nunique() > parts[1].nunique())
    order = settings.date_order or ("month-first" if month_first else "day-first")
    return settings.model_copy(update={"date_order": order})
