"""Location strings to regions: the entry points of this package."""

import gc
import logging
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from talent_pipeline.errors import InputError
from talent_pipeline.places import fields
from talent_pipeline.places.gazetteer import gazetteer
from talent_pipeline.places.matching import COUNTRY_ONLY, NO_PLACE, STATE_ONLY, Match, Matcher
from talent_pipeline.places.own_regions import OwnMap, OwnRegions, spelling
from talent_pipeline.places.regions import REGION_TYPES, Region, country_region, region_frame, town_region
from talent_pipeline.places.settings import PlacesSettings
from talent_pipeline.places.suggestions import Suggester

logger = logging.getLogger(__name__)

Level = Literal["metro", "city", "country", "as-is"]

COUNTRY_COLUMN_SHARE = 0.9
SUGGESTED_STRINGS = 200
SET_ASIDE = "set aside by an override"


@dataclass(frozen=True)
class Resolution:
    """`places` has one row per input string, in the input's order:

        location, records  as given
        region_id          null if unresolved
        town               the id of the town that the string was read as, before it joined a metro; may be null
        reason             why it is unresolved; null if resolved
        suggestions        ids that it may mean, for the 200 unresolved strings with the most records; may be null

    `regions` has region_id, name, country, latitude and longitude for every id in `places`, sorted by id.
    `level` is the level that was used: "country" if the strings name only countries.
    """

    places: pd.DataFrame
    regions: pd.DataFrame
    level: Level

    @property
    def table(self) -> pd.DataFrame:
        return self.places.assign(location=self.places["location"].map(fields.written)).drop_duplicates("location")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Matching keeps many small objects and makes no cycles: the garbage collector would add a fifth to the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def resolve(
    locations: Sequence[str],
    records: Sequence[int],
    level: Level = "metro",
    settings: PlacesSettings | None = None,
    own_regions: pd.DataFrame | None = None,
) -> Resolution:
    """Finds the region of each distinct location string (lists, arrays or Series; no nulls).

    `records` counts the rows with each string. `own_regions` is raw/regions: region_id, and optionally name,
    country, latitude and longitude (numbers). Overrides win, then the user's regions, then the gazetteer.
    """
    settings = settings or PlacesSettings()
    own = OwnRegions(own_regions)
    places = pd.DataFrame({"location": pd.array(locations, dtype="str"), "records": pd.array(records, dtype="int64")})
    written = [fields.written(location) for location in places["location"].tolist()]
    overrides = {spelling(location): target for location, target in settings.overrides.items()}
    targets = [overrides.get(spelling(location)) for location in written] if overrides else [None] * len(written)
    texts = [location if target is None else target for location, target in zip(written, targets, strict=True)]

    if level == "as-is":
        ids = [" ".join(unicodedata.normalize("NFC", text).split()) or None for text in texts]
        matches = [Match(reason=NO_PLACE)] * len(ids)
        regions = describe_regions(filter(None, ids), own_regions)
        suggestions = {}
    else:
        matcher = Matcher(gazetteer())
        _check_overrides(settings.overrides, matcher, own)
        matches = [matcher.match(text) for text in texts]
        if _only_countries(matches, places["records"].tolist()):
            if level != "country":
                logger.info("The locations name countries only, so the regions are countries.")
            level, matches = "country", _as_countries(matches)
        ids, regions = _assign(texts, matches, level, matcher, own, settings.own_region_km)
        unresolved = places["records"][[region_id is None for region_id in ids]].nlargest(SUGGESTED_STRINGS)
        suggester = Suggester(matcher)
        suggestions = {row: suggester.suggest(texts[row], matches[row]) for row in unresolved.index}

    reasons = [SET_ASIDE if target == "" else match.reason for target, match in zip(targets, matches, strict=True)]
    places.insert(1, "region_id", pd.array(ids, dtype="str"))
    places["town"] = pd.array([match.town and match.town.region_id for match in matches], dtype="str")
    places["reason"] = pd.Series(reasons, dtype="str").where(places["region_id"].isna())
    places["suggestions"] = pd.Series(suggestions, dtype="str")
    places["country"] = pd.array([match.country for match in matches], dtype="str")
    places["state"] = pd.array([match.state for match in matches], dtype="str")
    places["vague"] = pd.array([None] * len(matches), dtype="str")
    return Resolution(places, regions, level)


def describe_regions(region_ids: Iterable[str], own_regions: pd.DataFrame | None = None) -> pd.DataFrame:
    """The `regions` table for ids that stay as written, such as those of ready-made flows. Sorted by id.

    Names and coordinates come from `own_regions`. Failing that, if the ids are countries (ISO-2, ISO-3 or names),
    they get their country's; if most are towns, those get their coordinates. Others have the id as their name.
    """
    ids = sorted(set(region_ids))
    worded = [region_id for region_id in ids if any(map(str.isalpha, region_id))]
    found: dict[str, Region] = {}
    if worded:
        matcher = Matcher(gazetteer())
        matches = dict(zip(worded, map(matcher.match, worded), strict=True))
        countries = {i: country_region(match.bare_country) for i, match in matches.items() if match.bare_country}
        towns = {i: town_region(match.town)._replace(name=i) for i, match in matches.items() if match.town}
        if 2 * len(countries) > len(worded) and _only_countries(list(matches.values()), [1] * len(worded)):
            found = countries
        elif 2 * len(towns) > len(worded):  # else a few ids look like towns by chance
            found = towns
    known = region_frame(found.get(i, Region(i, i))._replace(region_id=i) for i in ids).set_index("region_id")
    listed = OwnRegions(own_regions).frame.set_index("region_id").reindex(known.index)
    listed["name"] = listed["name"].where(listed["name"] != listed.index)
    return listed.fillna(known).reset_index().astype(REGION_TYPES)


def _check_overrides(overrides: Mapping[str, str], matcher: Matcher, own: OwnRegions) -> None:
    for location, target in overrides.items():
        match = matcher.match(target)
        if target and not (own.named(target) or match.town or match.bare_country):
            suggestions = Suggester(matcher).suggest(target, match)
            fix = f"It may be {suggestions}." if suggestions else "Use a region id, or list it in raw/regions."
            raise InputError(
                f"pipeline.toml: [places.overrides] sends {location!r} to {target!r}, which is no region "
                f"({match.reason}). {fix}"
            )


def _only_countries(matches: Sequence[Match], records: Sequence[int]) -> bool:
    """Whether nearly all records that name a place name just a country. US states do not: "TX" is no country."""
    countries = others = 0
    for match, count in zip(matches, records, strict=True):
        if match.bare_country:
            countries += 0 if match.town else count  # "Singapore" fits both kinds of column
        elif match.town or match.country or match.reason == STATE_ONLY:
            others += count
    return countries > 0 and countries >= COUNTRY_COLUMN_SHARE * (countries + others)


def _as_countries(matches: Sequence[Match]) -> list[Match]:
    """Among countries, "Georgia", "CA" and "Singapore" are countries too."""
    return [Match(country=m.bare_country, reason=COUNTRY_ONLY) if m.bare_country else m for m in matches]


def _assign(
    texts: Sequence[str], matches: Sequence[Match], level: Level, matcher: Matcher, own: OwnRegions, km: float
) -> tuple[list[str | None], pd.DataFrame]:
    """Each string's region id, and the table of those regions."""
    names = [matcher.match(name) for name in own.names]
    own_map = OwnMap(own, _as_countries(names) if _only_countries(names, [1] * len(names)) else names)
    towns = {} if level == "country" else {match.town.id: match.town for match in matches if match.town}
    if level == "metro":
        towns |= {centre: gazetteer().town(centre) for centre in {town.metro for town in towns.values()} - towns.keys()}
    centres = {town.id: town.metro if level == "metro" else town.id for town in towns.values()}
    near = own_map.nearest(towns, centres, km)

    regions = dict(own_map.regions)
    ids: list[str | None] = []
    for text, match in zip(texts, matches, strict=True):
        town = match.town if level != "country" else None
        found = own.named(text) or (near.get(town.id) if town else None) or own_map.covering(match.state, match.country)
        if not found and town:
            centre = towns[centres[town.id]]
            if (found := centre.region_id) not in regions:
                regions[found] = town_region(centre)
        elif not found and level == "country" and (found := match.country) and found not in regions:
            regions[found] = country_region(found)
        ids.append(found)
    return ids, region_frame(regions[region_id] for region_id in sorted(set(filter(None, ids))))
