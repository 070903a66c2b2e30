"""Ready-made flows, as statistical offices publish them: origin, destination, year and flow."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from talent_pipeline.careers.layouts.periods import partial_years, read_periods, with_parts, without_wording
from talent_pipeline.careers.layouts.totals import TOTAL, only_chosen, without_totals
from talent_pipeline.careers.layouts.wide_tables import ENDS, long_form
from talent_pipeline.errors import InputError
from talent_pipeline.reading.columns import Shape, key
from talent_pipeline.reading.frames import Rows, read_frame
from talent_pipeline.reading.names import names
from talent_pipeline.reading.rejects import summary
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.values import FOOTNOTE, LOST_DIGITS, clean_ids, is_missing, lost_digits

log = logging.getLogger(__name__)

NAMES = names("origin", "destination", "year", "flow")
# Letters and signs beside a figure qualify it: 120 p is provisional. k and m are not among them.
_FLAGS = r"(?i)^[*~\[]?(.*?\d)(?: ?(?:[*†‡#^\]]+|[a-finprsu]{1,3}|[(\[][a-z \d]{1,8}[)\]]|(?:±|\+/-).*)| \d\))?$"
_SUPPRESSED = (
    r"(?i)[^\pL\d]+[a-z]{0,3}|x+|[(\[]?[a-z]\.?[a-z]?\.?[)\]]?|(?:[<≤]=?|under|(?:fewer|less) than) ?\d+\*?|"
    r"[01] ?(?:-|–|to) ?\d|-1|-9+|supp.*|confidential|masked|withheld|not .*|\[low\]"
)
_THOUSANDS = r"(?i)ths(_per)?|.*(thousands?|\b1[,. ]?000\b|'000).*"


def read_flows(paths: Sequence[Path], settings: InputSettings) -> Rows:
    """The usable rows, each person counted once. Rows from a region to itself, zeros and repeated pairs are kept.

    The frame has origin and destination as text, year, flow (a float of 0 or more), file, line, `period` (a number
    for each year or part of one), and `unfinished`, which marks a last year that the table covers only in part.
    """
    rows = long_form(read_frame(paths, settings, NAMES, others=True), Shape(NAMES).in_folder("flows", settings))
    _refuse_labels_written_once(rows)
    rows = _with_ids(only_chosen(rows))
    # Under other names, so that none is taken for a column of ours.
    others = {
        name: name + " " * (name in ("period", "month", "span", "so_far")) for name in rows.frame if name not in NAMES
    }
    rows = _with_numbers(replace(rows, frame=rows.frame.rename(columns=others)))
    rows = without_totals(_with_one_spelling(rows), list(others.values())) if len(rows.frame) else rows
    if rows.frame.empty:
        raise InputError(
            f"{rows.readings[0][0].name} has no row with an origin, a destination, a year and a flow. "
            + summary(rows.left_out)
        )
    first, last = partial_years(rows.frame)
    covered = rows.frame.drop_duplicates(["period", "span"]).groupby("year")["span"].sum().clip(upper=12)
    if covered.max() == 12 and (gaps := covered.index[1:-1][covered.iloc[1:-1] < 12]).size:
        log.warning("raw/flows lacks part of %s, so those flows are too low.", ", ".join(f"{y:.0f}" for y in gaps))
    if first:
        log.warning("raw/flows covers only the end of %s, so that year is left out.", first)
        rows = rows.reject(rows.frame["year"] == first, "only the end of this year is covered", malformed=False)
    frame = rows.frame[[*NAMES, "period"]].astype({"year": "int64"})
    frame = frame.assign(**{side: frame[side].cat.categories.take(frame[side].cat.codes) for side in ENDS})
    return replace(rows, frame=frame.assign(unfinished=frame["year"] == last, **rows.origin))


def _refuse_labels_written_once(rows: Rows) -> None:
    """Pivot tables and merged cells name a region in the first of its rows only. The others would be lost."""
    for side in ENDS:
        empty = rows.frame[side].isna() & rows.frame["flow"].notna()
        if 3 * empty.sum() > len(empty) and not empty.iloc[0]:
            file, line = rows.origin[empty].iloc[0]
            raise InputError(
                f"{file}, line {line}: the {side} is empty, here and in {empty.mean():.0%} of the rows, as in a pivot "
                'table or merged cells. Fill it in on every row, with "Unknown" where it is not known.'
            )


def _with_ids(rows: Rows) -> Rows:
    """Both ends as one categorical type, so that every later test looks at each region once."""
    codes, written = pd.factorize(pd.concat([rows.frame[side] for side in ENDS]))
    numbers, ids = pd.factorize(clean_ids(pd.Series(written), countries=True))
    ends = np.append(numbers, -1)[codes].reshape(2, -1)
    columns = {side: pd.Categorical.from_codes(end, ids) for side, end in zip(ENDS, ends, strict=True)}
    rows, rounded = replace(rows, frame=rows.frame.assign(**columns)), ids[lost_digits(pd.Series(ids))]
    return rows.reject(rows.frame[ENDS].isin(rounded).any(axis="columns"), LOST_DIGITS) if len(rounded) else rows


def _with_numbers(rows: Rows) -> Rows:
    text = rows.frame
    years = without_wording(text["year"])
    for part in ("month", "quarter"):
        for name in [name for name in text if key(name) == part]:
            years = with_parts(years, text[name], part, rows.settings)
    periods, flow = read_periods(years, rows.settings), rows.numbers("flow")
    if (odd := flow.isna()).any():
        figures = text["flow"].mask(odd, text["flow"][odd].str.replace(_FLAGS, r"\1", regex=True))
        flow = replace(rows, frame=text.assign(flow=figures)).numbers("flow")
    unread, undated = text["flow"][~(flow >= 0)], text["year"][periods["year"].isna()]
    absent = text.index.isin(unread.index[is_missing(unread) | unread.str.fullmatch(_SUPPRESSED)])
    summed = text.index.isin(undated.index[undated.str.fullmatch(TOTAL)])
    period = periods["year"] * 13 + periods["month"].fillna(12)
    rows = replace(rows, frame=text.assign(**periods, period=period, flow=flow * _multiples(text)))
    for mask, reason, malformed in (
        (summed, "a total", False),
        (text[ENDS].isna().any(axis="columns"), "no origin or no destination", False),
        (absent, "no flow", False),
        (period.isna(), "the year is missing, or is not one year", True),
        (flow.isna(), "the flow is not a number", True),
        (flow < 0, "the flow is negative", True),
    ):
        rows = rows.reject(pd.Series(mask, text.index), reason, malformed)
    return rows


def _multiples(text: pd.DataFrame) -> pd.Series:
    """What each figure counts in, by SDMX's power of ten or by a unit of thousands."""
    columns, powers = {key(name): text[name] for name in text}, pd.Series(0.0, text.index)
    if "unitmult" in columns:
        powers = pd.to_numeric(columns["unitmult"].str.extract(r"^(\d)\b")[0]).fillna(0)
    elif "unit" in columns:
        powers += 3 * (columns["unit"].str.fullmatch(_THOUSANDS) & ~columns["unit"].str.contains(r"(?i)\bper\b|rate|/"))
    if powers.any():
        log.info("The flows are given in multiples, such as thousands, and are multiplied out.")
    return 10**powers


def _with_one_spelling(rows: Rows) -> Rows:
    """06 and 6 are one region, as are Kent, KENT and Kent*, unless one table has both in the same column and year."""
    frame = rows.frame
    ids = pd.Series(pd.concat([frame[side].drop_duplicates() for side in ENDS]).unique(), dtype="str")
    bare = ids.str.replace(rf"^[. ]+|(?: ?[*†]+|{FOOTNOTE})$", "", regex=True).str.replace(" +", " ", regex=True)
    marked = set(ids[bare != ids])
    plain = bare.str.casefold().str.replace(r"^0+(\d+)$", r"\1", regex=True).set_axis(ids)
    if (plain := plain[plain.duplicated(keep=False)]).empty:
        return rows
    apart: set[str] = set()
    for side in ENDS:
        used = frame[[side, "year"]].assign(file=rows.origin["file"])[frame[side].isin(plain.index)].drop_duplicates()
        used = used.assign(**{side: used[side].map(plain)})
        apart |= set(used[side][used.duplicated()])
    spelling: dict[str, str] = {}
    for name, same in plain.groupby(plain):
        if name in apart:
            log.warning("Regions %s are listed side by side, and so are kept apart.", " and ".join(same.index))
        else:
            spelling |= dict.fromkeys(same.index, max(same.index, key=lambda id: (id not in marked, len(id))))
    if not spelling:
        return rows
    log.info("Ids that differ only in leading zeros, letter case or marks are one region, such as %s.", min(spelling))
    respelled = {side: frame[side].map(lambda id: spelling.get(id, id)).astype("str") for side in ENDS}
    return _with_ids(replace(rows, frame=frame.assign(**respelled)))
