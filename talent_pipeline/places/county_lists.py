"""The counties that a user's list of regions names."""

import pandas as pd

from talent_pipeline.places.field_matching import FieldMatcher
from talent_pipeline.places.gazetteer import gazetteer
from talent_pipeline.places.matching import Matcher
from talent_pipeline.places.regions import area_region
from talent_pipeline.places.town_choice import state_of


def find_counties(rows: pd.DataFrame) -> pd.Series:
    """The gazetteer's code for each row's `county_code` (with `state_code`), or else its `county` in its `state`.

    A spreadsheet drops a FIPS code's leading zeros, so they are put back. The code is null where there is doubt.
    """
    matcher = Matcher(gazetteer())
    scope = FieldMatcher(matcher).scope

    def find(name: str, code: str, state: str, state_code: str, country: str) -> str | None:
        code, state_code = (code or name).removesuffix(".0"), (state_code or state).removesuffix(".0")
        if code.isdigit() and len(code) <= 3:
            code = state_code + code.zfill(3) if state_code.isdigit() else ""
        if division := gazetteer().division(code.zfill(5) if code.isdigit() else code):
            return division.code
        if not state:
            name, _, state = name.partition(",")
        found = matcher.counties(name, scope(state.strip(), country))
        return found[0] if len(set(map(state_of, found))) == 1 else None  # a county comes before the city of its name

    columns = rows[["county", "county_code", "state", "state_code", "country"]].fillna("")
    return pd.Series([find(*row) for row in columns.itertuples(index=False)], index=rows.index, dtype="str")


def locate_regions(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with each region's country, and its position: the median of its counties'."""
    counties = pd.DataFrame(map(area_region, rows["county"]), index=rows.index)
    position = counties[["latitude", "longitude"]].astype(float).groupby(rows["region_id"]).transform("median")
    return rows.assign(country=counties["country"], **position)
