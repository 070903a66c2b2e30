"""Text to numbers, with the decimal mark settled once for each column."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from talent_pipeline.errors import InputError, ask
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.values import FOOTNOTE

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_POINT = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}"
_COMMA = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"


def parse_numbers(text: pd.Series, settings: InputSettings, column: str | None = None) -> pd.Series:
    """Floats for a column of text, with NaN for whatever is not a finite number.

    Reads 1234.5, 1,234.5, 1.234,5, 1 234,5, 1'234.5, 1.2e3, (12) for -12, and a currency or percent sign, which is
    dropped. Values that can be read in only one way settle the column's decimal mark. If there are none, and `1.234` or
    `1,234` occurs, `settings.decimal` decides; without it that is an InputError.
    """
    text = text.astype("str")
    try:
        numbers = pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)
        if settings.decimal == "." or decimal_mark(text.head(1_000)) == ".":
            return _finite(numbers, text)
    except pa.ArrowInvalid:
        pass
    codes, distinct = pd.factorize(text)
    values = _tidy(pd.Series(distinct))
    point, comma = values.str.fullmatch(_POINT), values.str.fullmatch(_COMMA)
    doubtful = point & comma & values.str.contains("[.,]")
    mark = _mark(point, comma) or settings.decimal
    if doubtful.any() and (mark is None or ((point & ~comma).any() and (comma & ~point).any())):
        cause = (
            f"Column {column or text.name} has numbers like {'1.234' if '.' in values[doubtful].iloc[0] else '1,234'}, "
            "and nothing settles whether that mark is for decimals or for thousands."
        )
        if mark:
            raise InputError(f"{cause} It has both decimal points and decimal commas: save it with one kind.")
        raise ask(cause, "input", 'decimal = "."  # or ","')
    as_comma = comma & (~point | (mark == ","))
    plain = values.str.replace(",", "").where(point)
    if as_comma.any():
        plain = plain.mask(as_comma, values.str.replace(".", "").str.replace(",", "."))
    numbers = pc.cast(pa.array(plain), pa.float64()).to_numpy(zero_copy_only=False)
    return _finite(np.append(numbers, np.nan)[codes], text)


def decimal_mark(text: pd.Series) -> str | None:
    """The decimal mark that a column's values show, if any do."""
    values = _tidy(text.dropna().astype("str"))
    return _mark(values.str.fullmatch(_POINT), values.str.fullmatch(_COMMA))


def _mark(point: pd.Series, comma: pd.Series) -> str | None:
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return "." if points > commas else "," if commas else None


def _tidy(values: pd.Series) -> pd.Series:
    values = values.str.replace(FOOTNOTE, "", regex=True).str.normalize("NFKC")
    values = values.str.replace("−", "-").str.replace(r"[$€£¥₹%]", "", regex=True).str.strip()
    values = values.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    grouped = values.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
    if not grouped.any():
        return values
    return values.mask(grouped, values.str.replace("[ '’]", "", regex=True))


def _finite(numbers: np.ndarray, text: pd.Series) -> pd.Series:
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), index=text.index, name=text.name)
