"""Builds the gazetteer's index: towns, countries, and every name to search them by."""

import csv
import re
import sqlite3
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

import pandas as pd
from rapidfuzz import fuzz

from talent_pipeline.places.area_names import AreaName, country_names, state_names
from talent_pipeline.places.divisions import centres, county_names, county_of_towns, divisions
from talent_pipeline.places.gazetteer import COUNTY_WEIGHT
from talent_pipeline.places.text import key
from talent_pipeline.places.towns import Countries, find, label, read_countries, read_towns, relate_to_states

OTHER_NAME_WEIGHT = 0.2  # GeoNames' alternate names include former names and nicknames
LISTED_NAME_WEIGHT = 3.0
SMALLEST_TRANSLATED = 5_000  # a smaller town's names in other scripts are mostly made by bots, and a third of the index
OWN_SCRIPT = set("RU UA BY BG RS MK KZ GR JP KR CN TW TH IL".split())  # noqa: SIM905 - except in these countries
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
TOWN_COLUMNS = (
    "region_id label key country state county latitude longitude population metro namesake fills_state geonames_id"
)
DATA = files(__package__) / "data"

_LATIN = re.compile("[a-zA-Z]")
_ADDITION = re.compile(r" \(|, | ?/| (?:Center|Township|Village|Town)$")  # "Halle (Saale)", "Plainsboro Center"


def build_index(database: sqlite3.Connection) -> None:
    names = tomllib.loads((DATA / "names.toml").read_text("utf-8"))
    countries = read_countries()
    state_rows, counties = _read_csv("states.csv"), _read_csv("divisions.csv")
    states, iso = {code: name for code, name, _ in state_rows}, {iso: code for code, _, iso in state_rows}
    towns = read_towns(countries, names)
    towns["county"] = county_of_towns(towns, counties)
    areas = _areas(towns, {*country_names(countries, names), *state_names(states, iso, names)})
    towns = label(relate_to_states(towns, areas), countries, states, areas)
    state_size = towns.groupby("state")["population"].sum().to_dict()
    special = [(key(word), kind) for kind in ("nowhere", "needs_context", "not_towns") for word in names[kind]]

    database.executescript(f"""
        CREATE TABLE towns (id INTEGER PRIMARY KEY, {", ".join(TOWN_COLUMNS.split())});
        CREATE TABLE names (key, town, weight, own_name, PRIMARY KEY (key, weight DESC, town)) WITHOUT ROWID;
        CREATE TABLE areas (key, code, kind, population, PRIMARY KEY (key, code, kind)) WITHOUT ROWID;
        CREATE TABLE countries (code PRIMARY KEY, name, latitude, longitude, city_state) WITHOUT ROWID;
        CREATE TABLE divisions (code PRIMARY KEY, region_id UNIQUE, name, latitude, longitude) WITHOUT ROWID;
        CREATE TABLE county_names (key, code, PRIMARY KEY (key, code)) WITHOUT ROWID;
        CREATE TABLE metro_names (region_id, name);
        CREATE TABLE words (key, kind);
    """)
    columns = [towns.index.tolist(), *(towns[column].tolist() for column in TOWN_COLUMNS.split())]
    database.executemany(f"INSERT INTO towns VALUES ({','.join('?' * len(columns))})", zip(*columns, strict=True))
    database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", _town_names(towns, names["towns"]))
    database.executemany("INSERT INTO areas VALUES (?, ?, ?, ?)", [(*a, state_size.get(a[1], 0)) for a in areas])
    database.executemany("INSERT INTO countries VALUES (?, ?, ?, ?, ?)", _countries(towns, countries, names))
    database.executemany("INSERT INTO divisions VALUES (?,?,?,?,?)", divisions(towns, countries, state_rows, counties))
    database.executemany("INSERT INTO county_names VALUES (?, ?)", sorted(county_names(states, counties)))
    database.executemany("INSERT INTO metro_names VALUES (?, ?)", names["metro_names"].items())
    database.executemany("INSERT INTO words VALUES (?, ?)", special)
    database.execute("CREATE TABLE area_keys AS SELECT group_concat(key, ' ') AS keys FROM areas")
    database.execute("CREATE UNIQUE INDEX towns_by_region_id ON towns (region_id)")
    database.execute("CREATE INDEX towns_by_county ON towns (county)")
    database.commit()


def _read_csv(name: str) -> list[list[str]]:
    return list(csv.reader((DATA / name).read_text("utf-8").splitlines()))[1:]


def _areas(towns: pd.DataFrame, names: set[AreaName]) -> list[AreaName]:
    """Drops translations that hide a code, another country or a city abroad.

    "Bỉ" is Vietnamese for Belgium but BI is Burundi, and "Granada" is Spanish for Grenada.
    """
    cities = towns[towns["population"] >= 200_000].drop_duplicates("key")
    owner = dict(zip(cities["key"], cities["country"], strict=True))
    owner |= {name: code for name, code, kind in names if kind == "country"}
    kept = {
        (name, code, "country" if kind == "translation" else kind)
        for name, code, kind in names
        if name and (kind != "translation" or (owner.get(name, code) == code and (len(name) > 3 or not name.isascii())))
    }
    return sorted(kept)


def _town_names(towns: pd.DataFrame, nicknames: Mapping[str, list[str]]) -> Iterator[tuple[str, int, int, int]]:
    """A name's weight is how many people it stands for: the whole metro's for the town that names it."""
    metro_size = towns.groupby("metro")["population"].transform("sum")
    size = metro_size.where(towns["metro"] == towns.index, towns["population"]).clip(lower=100) * towns["fame"] ** 0.5
    listed = {find(towns, town): written for town, written in nicknames.items()}
    counties = defaultdict(list)
    for _, county, largest_town in _read_csv("counties.csv"):
        counties[int(largest_town)].append(key(county))
    fields = ("name", "key", "other_names", "country", "population", "geonames_id")
    rows = zip(size.tolist(), *(towns[field].tolist() for field in fields), strict=True)
    for town, (people, name, own_key, others, country, population, number) in enumerate(rows):
        weights = dict.fromkeys(counties.get(number, ()), COUNTY_WEIGHT)
        weights |= dict.fromkeys(_other_keys(name, others, country, population), int(people * OTHER_NAME_WEIGHT))
        own = {own_key: int(people)} | {key(n): int(people * LISTED_NAME_WEIGHT) for n in listed.get(town, ())}
        for spelling, weight in (weights | own).items():
            if spelling:
                yield spelling, town, weight, int(spelling in own)


def _other_keys(name: str, others: str, country: str, population: int) -> Iterator[str]:
    if not name.isascii():
        yield key(name.lower().translate(UMLAUTS))
    if addition := _ADDITION.search(name):
        yield key(name[: addition.start()])
    if country == "US" and "-" in name:  # a census place made of two: "Moorestown-Lenola"
        yield from map(key, name.split("-"))
    all_scripts = population >= SMALLEST_TRANSLATED or country in OWN_SCRIPT
    for other in others.split("\n"):
        if other == name or (other.isascii() and (other.islower() or other.isupper())):
            continue  # a machine's transliteration, or an airport code
        if not _LATIN.search(other):
            if all_scripts:
                yield key(other)
        elif country != "US" or fuzz.partial_ratio(other, name) >= 60:  # unlike names there are long out of use
            yield key(other)


def _countries(towns: pd.DataFrame, countries: Countries, names: Mapping[str, Any]) -> Iterator[tuple[object, ...]]:
    position = centres(towns, "country")
    cities = {town[-2:]: find(towns, town) for town in names["city_states"]}
    for code, country in countries.items():
        yield code, country["name"], *position.get(code, (None, None)), cities.get(code)
