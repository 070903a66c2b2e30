"""States and counties, with their ids, labels and names. Used to build the index."""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from talent_pipeline.geography import to_degrees, to_vectors
from talent_pipeline.places.text import county_key, key, words
from talent_pipeline.places.towns import GEONAMES, Countries

PUERTO_RICO = "72"  # its FIPS code. GeoNames' states there are the Census Bureau's counties.

Rows = Sequence[Sequence[str]]


def county_of_towns(towns: pd.DataFrame, counties: Rows) -> pd.Series:
    """Each town's county, such as "US.MA.025". Where a state has no counties, it is the state."""
    county = {int(town): code for code, _, members in counties for town in members.split()}
    return towns["geonames_id"].map(county).fillna(towns["state"])


def centres(towns: pd.DataFrame, area: str) -> dict[str, tuple[float, float]]:
    """The latitude and longitude of the centre of each country's, state's or county's population."""
    points = pd.DataFrame(to_vectors(towns["latitude"], towns["longitude"]), towns.index)
    sums = points.mul(towns["population"] + 1, axis=0).groupby(towns[area]).sum()
    latitude, longitude = np.round(to_degrees(sums.to_numpy()), 4)
    return dict(zip(sums.index.tolist(), zip(latitude.tolist(), longitude.tolist(), strict=True), strict=True))


def divisions(towns: pd.DataFrame, countries: Countries, states: Rows, counties: Rows) -> Iterator[tuple[object, ...]]:
    """Code, region id, label and position. The id is the ISO 3166-2 or FIPS code if there is one, else GeoNames'."""
    position = centres(towns, "county") | centres(towns, "state")
    fips = {f"US.{s['code']}": s["fips"] for s in json.loads((GEONAMES / "us_states.json").read_bytes()).values()}
    labels: dict[str, str] = {}
    for code, name, iso in states:
        labels[code] = name if code[:2] == "US" else f"{name}, {countries[code[:2]]['name']}"
        region_id = PUERTO_RICO + code[3:] if code[:2] == "PR" else iso or code
        yield code, region_id, labels[code], *position.get(code, (None, None))
    for code, name, _ in counties:
        state, _, number = code.rpartition(".")
        within = state[3:] if state in fips else labels.get(state, countries[code[:2]]["name"])
        region_id = fips[state] + number if state in fips else code
        yield code, region_id, f"{name}, {within}", *position.get(code, (None, None))


def county_names(states: Mapping[str, str], counties: Rows) -> set[tuple[str, str]]:
    """Key and code, with and without the title. The Census Bureau writes "City of Salem" as "Salem city"."""
    names = [(name, code) for code, name, _ in counties]
    names += [(f"{name[8:]} city", code) for name, code in names if name.startswith("City of ")]
    names += [(name, code) for code, name in states.items() if code[:2] == "PR"]
    return {(found, code) for name, code in names for found in (key(name), county_key(words(name))) if found}
