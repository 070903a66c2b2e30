"""Rows of the `regions` table."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pandas as pd

from talent_pipeline.places.gazetteer import Town, gazetteer

ELSEWHERE = "-elsewhere"
REGION_TYPES = {"region_id": "str", "name": "str", "country": "str", "latitude": float, "longitude": float}


class Region(NamedTuple):
    region_id: str
    name: str
    country: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def town_region(town: Town) -> Region:
    return Region(town.region_id, town.label, town.country, town.latitude, town.longitude)


@cache
def area_region(code: str) -> Region:
    """A country, state or county. A state that GeoNames has no name for counts as its country."""
    if division := gazetteer().division(code):
        return Region(division.region_id, division.name, code[:2], division.latitude, division.longitude)
    country = gazetteer().countries[code[:2]]
    return Region(country.code, country.name, country.code, country.latitude, country.longitude)


def elsewhere_region(code: str) -> Region:
    """For the people who are known to be in a country or state, but not where."""
    area = area_region(code)
    return area._replace(region_id=area.region_id.lower() + ELSEWHERE, name=f"elsewhere in {area.name}")


def region_frame(regions: Iterable[Region]) -> pd.DataFrame:
    return pd.DataFrame(list(regions), columns=list(REGION_TYPES)).astype(REGION_TYPES)
