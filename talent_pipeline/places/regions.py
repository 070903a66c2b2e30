"""Rows of the `regions` table."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from talent_pipeline.places.gazetteer import Town, gazetteer

REGION_TYPES = {"region_id": "str", "name": "str", "country": "str", "latitude": float, "longitude": float}


class Region(NamedTuple):
    region_id: str
    name: str
    country: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def town_region(town: Town) -> Region:
    return Region(town.region_id, town.label, town.country, town.latitude, town.longitude)


def country_region(code: str) -> Region:
    country = gazetteer().countries[code]
    return Region(code, country.name, code, country.latitude, country.longitude)


def region_frame(regions: Iterable[Region]) -> pd.DataFrame:
    return pd.DataFrame(list(regions), columns=list(REGION_TYPES)).astype(REGION_TYPES)
