"""Flows with a column for each year or each region, turned into one row for each flow."""

import logging
import re
from dataclasses import replace

import pandas as pd

from talent_pipeline.careers.layouts.periods import read_periods
from talent_pipeline.errors import InputError
from talent_pipeline.reading.columns import Shape
from talent_pipeline.reading.frames import Rows
from talent_pipeline.reading.names import lookalikes
from talent_pipeline.reading.settings import InputSettings
from talent_pipeline.reading.source import Source

log = logging.getLogger(__name__)

ENDS = ["origin", "destination"]
_NO_YEAR = r"dump=[^/]*|\d{4}[-_.]\d\d[-_.](?!01|3[01])\d\d"  # a day such as the 5th is that of the export


def long_form(rows: Rows, shape: Shape) -> Rows:
    """The rows with all the columns of `shape`. Each filled cell of a wide table is a row, with its row's line."""
    if all(shape.columns.keys() <= found.keys() for _, found in rows.readings):
        return rows
    tables, readings = [], []
    for source, found in rows.readings:
        table = rows.frame[rows.origin["file"] == source.name]
        table = table.loc[:, table.notna().any() | table.columns.isin(found)]
        if len(table) and not shape.columns.keys() <= found.keys():
            table, found = _from_matrix(table, found, source) or _from_years(table, found, rows.settings)
            if "year" not in table and (year := _year_in_name(source, table, rows.settings)):
                table, found = table.assign(year=year), found | {"year": f"{year}, from the file's name"}
            if missing := [name for name in shape.columns if name not in table]:
                wide = "the header" in found.values()  # its years would pass for somebody's record
                shown = [name for name in source.columns if not (wide and name[:1].isdigit())]
                error = shape.missing(source.name, shown, missing)
                hint = f"\nOr, if the file is one year, put it in a folder such as raw/{shape.folder}/year=2019/."
                raise InputError(f"{error}{hint * (missing == ['year'])}")
        tables.append(table)
        readings.append((source, found))
    frame = pd.concat(tables).sort_index(kind="stable").astype("str")
    origin = rows.origin.loc[frame.index].reset_index(drop=True)
    return replace(rows, frame=frame.reset_index(drop=True), origin=origin, readings=readings)


def _from_matrix(
    table: pd.DataFrame, found: dict[str, str], source: Source
) -> tuple[pd.DataFrame, dict[str, str]] | None:
    """A matrix has its regions both down a column and along the header."""
    table = table.rename(columns={name: theirs for name, theirs in found.items() if name != "year"})  # TO is Tonga
    for position, label in enumerate(table.columns[:3]):
        across = [name for name in table.columns[position + 1 :] if name != "year"]
        listed = table[label].str.lstrip("0")
        if 2 * pd.Series(across, dtype="str").str.lstrip("0").isin(listed).sum() < max(len(across), 3):
            continue
        word = re.split(r"[\\/|]", label)[0]  # from \ to
        sides = [side for side in ENDS if found.get(side) == label] or [s for s in ENDS if lookalikes(s, [word])]
        if len(sides) != 1:
            raise InputError(
                f"{source.name} is a matrix, and nothing says whether its rows are origins or destinations. "
                "Write origin or destination in the cell above the rows' names."
            )
        top = table.iloc[0]  # pandas and PX-Web name the header in the corner, and the rows in the cell below it
        if top[across].isna().all() and lookalikes(ENDS[sides[0] == "origin"], [str(top[label])]):
            sides = [ENDS[sides[0] == "origin"]]
        other = ENDS[sides[0] == "origin"]
        across = [name for name in across if table[name].str.contains(r"\d").any()]  # not a column of names
        roles = {sides[0]: label, other: "the header", "flow": "the cells"}
        kept = {name: theirs for name, theirs in found.items() if name == "year"}
        return _melted(table.rename(columns={label: sides[0]}), across, other), roles | kept
    return None


def _from_years(
    table: pd.DataFrame, found: dict[str, str], settings: InputSettings
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Columns such as 2018, 2018-Q1 or flow_2018 are years. The word beside the year becomes the column `measure`."""
    names = pd.Series(table.columns, table.columns, "str")
    plain = read_periods(names[names.str.contains(r"\d\d")], settings)["year"].reindex(names.index).notna()
    is_sum = names.str.fullmatch(r"\d{4} ?[-–/] ?(\d\d){1,2}") & names.str[:4].isin(names)  # 2018-2019 beside 2018
    parts = names.str.extract(r"^(\D*?)[\W_]*((?:19|20)\d\d(?:[-/_ ]?[QM]?\d+)?)[\W_]*(\D*)$")
    years = (names[plain] if plain.any() else parts[1])[~is_sum].dropna()
    measures = (parts[0] + parts[2]).mask(plain)
    if "flow" in found or "year" in found or years.empty:
        return table, found
    if plain.any() and len(others := names[~plain & parts[1].notna()]):
        log.warning("Only the columns of bare years are read as flows, and not %s.", ", ".join(others[:5]))
    table = _melted(table, list(years.index), "year")
    table = table.assign(year=table["year"].map(years), measure=table["year"].map(measures))
    return table, found | {"year": "the header", "flow": "the cells"}


def _melted(table: pd.DataFrame, columns: list[str], name: str) -> pd.DataFrame:
    kept = [column for column in table.columns if column not in (*columns, name, "flow")]
    return table.melt(kept, columns, var_name=name, value_name="flow", ignore_index=False).dropna(subset="flow")


def _year_in_name(source: Source, table: pd.DataFrame, settings: InputSettings) -> str | None:
    """The one year that the file's, folder's or sheet's name has, unless a column may hold years."""
    years = set(re.findall(r"(?<!\d)(?:19[5-9]|20\d)\d(?!\d)", re.sub(_NO_YEAR, "", source.name)))
    others = table.head(100).drop(columns=[*ENDS, "flow"], errors="ignore")
    dated = (read_periods(others[name], settings)["year"].notna().mean() > 0.9 for name in others)
    if len(years) != 1 or lookalikes("year", others.columns) or any(dated):
        return None
    log.info("%s has no column of years, so its flows are dated %s, by its name.", source.name, min(years))
    return min(years)
