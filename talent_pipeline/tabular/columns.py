"""From columns of text to numbers, dates and categories."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.values import is_missing
from talent_pipeline.tabular.names import squash

_READABLE = 0.9
_NUMBER = r"[^\pL]*\d[^\pL]*(?:[eE][-+]?\d+)?"
_DATE = (
    r"(?i)\d{4} ?[-/.年] ?\d{1,2}(?:\D.*)?|\d{1,2}[-/. ]+\d{1,2}[-/. ]+\d{2,4}(?:\D.*)?|\d{1,2}[-/.]\d{4}"
    r"|.*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d.*"
)
_CODE_NAME = re.compile(r".*((?<!pa)(?<!val)(?<!hybr)id|code|zip)")
_DATE_NAME = re.compile(r"(?<!candi)(?<!up)date|^dob$|datum|日期")


def categories(text: pd.Series) -> pd.Series:
    """Values that differ only in letter case, spaces or a final full stop become their commonest spelling."""
    codes, distinct = pd.factorize(text)
    spelling = pd.Series(distinct, dtype="str").str.replace(r"[\s\pZ]+", " ", regex=True).str.strip()
    key = spelling.str.normalize("NFKC").str.replace("[ \u200b\ufeff]", "", regex=True).str.casefold()
    key = key.str.replace(r"(\pL)\.$", r"\1", regex=True)
    merged = pd.factorize(key.where(key != ""), sort=True)[0]
    count = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    ranked = pd.DataFrame({"merged": merged, "rarity": -count, "spelling": spelling})[merged >= 0]
    names = ranked.sort_values(["merged", "rarity", "spelling"]).drop_duplicates("merged")["spelling"]
    return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], names), text.index, name=text.name)


def type_columns(rows: Rows, text: pd.DataFrame, as_text: Collection[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every column as floats, dates or categories, and a note for each that has unreadable values.

    `text` is `rows.frame` after `categories`. A column is numbers, or dates, when nine in ten of its values are; the
    rest then count as blank, like `n/a`. Whole numbers under a name such as `ManagerID` or `Zip` are categories.
    """
    typed, notes = {}, {}
    for name in text.columns:
        typed[name] = text[name]
        if name in as_text:
            continue
        values = text[name].cat.categories.to_series().astype("str")
        counts = np.bincount(text[name].cat.codes.astype(np.intp) + 1, minlength=len(values) + 1)[1:]
        counts[is_missing(values).to_numpy()] = 0
        is_ticks = len(values) == 1 and text[name].hasnans
        parsed = None if is_ticks else _parse(rows, name, values, counts)
        if parsed is not None:
            typed[name] = parsed
            if unread := counts.sum() - parsed.count():
                notes[name] = f"unreadable values, taken as blank: {unread}"
    return pd.DataFrame(typed).reset_index(drop=True), notes


def _parse(rows: Rows, name: str, values: pd.Series, counts: np.ndarray) -> pd.Series | None:
    enough = max(_READABLE * counts.sum(), 1)
    is_date = counts[values.str.fullmatch(_DATE).to_numpy()].sum() >= enough
    if counts[values.str.fullmatch(_NUMBER).to_numpy()].sum() >= enough:
        numbers = rows.numbers(name)
        if numbers.count() >= enough:
            # Spreadsheets save dates as day numbers, and databases as 20190331.
            is_date = bool(_DATE_NAME.search(squash(name))) and numbers.nunique() > 2 and _as_dates(numbers.median())
            if _CODE_NAME.fullmatch(squash(name)) and (numbers.dropna() % 1 == 0).all():
                return numbers.astype("category").cat.rename_categories("{:.0f}".format)
            if not is_date:
                return numbers
    if is_date and (seconds := rows.times(name)).count() >= enough:
        return pd.to_datetime(seconds.round(), unit="s").dt.as_unit("s")
    return None


def _as_dates(typical: float) -> bool:
    return 20_000 < typical < 60_000 or 19e6 < typical < 21e6
