"""What a region is at each level, and the level that a column of bare countries or states calls for."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Literal

from talent_pipeline.places.gazetteer import gazetteer
from talent_pipeline.places.matching import COUNTRY_ONLY, STATE_ONLY, Match
from talent_pipeline.places.regions import Region, area_region, elsewhere_region, town_region

Level = Literal["metro", "city", "county", "state", "country", "as-is"]

ONE_KIND_SHARE = 0.9
SURE_STATES_SHARE = 0.1  # "New York", "Washington" and "Berlin" alone make no column of states


def region_of(match: Match, level: Level) -> Region | None:
    if level in ("metro", "city") and match.town:
        return _metro_region(match.town.metro) if level == "metro" else town_region(match.town)
    code = {"county": match.county, "state": match.state, "country": match.country}.get(level)
    if code:
        return area_region(code)
    return elsewhere_region(match.state or match.country) if match.vague and match.country else None


def of_one_kind(matches: Sequence[Match], records: Sequence[int]) -> tuple[Level | None, list[Match]]:
    """The level, country or state, if nearly all placed records name just that, and the matches read so.

    Among countries, "Georgia", "CA" and "Singapore" are countries too. Among states, they and "New York" are states.
    """
    countries = placed = towns_too = states_only = 0
    states: Counter[str] = Counter()
    for match, count in zip(matches, records, strict=True):
        if match.country or match.bare_country or match.bare_states:
            placed += count
            if match.bare_country:
                countries += count
                towns_too += count * bool(match.town)  # "Singapore" fits both kinds of column
            states_only += count * (match.vague and match.reason == STATE_ONLY)
            if match.bare_states or (match.vague and match.state):
                states.update(dict.fromkeys({state[:2] for state in match.bare_states} or {match.country or ""}, count))
    if countries > towns_too and countries - towns_too >= ONE_KIND_SHARE * (placed - towns_too):
        return "country", [_as_country(match.bare_country) if match.bare_country else match for match in matches]
    as_states = [_as_state(match, states) for match in matches] if states_only > SURE_STATES_SHARE * placed else []
    found = sum(count for match, count in zip(as_states, records, strict=False) if match.vague and match.state)
    return ("state", as_states) if found and found >= ONE_KIND_SHARE * placed else (None, list(matches))


def _as_country(code: str) -> Match:
    return Match(None, code, None, COUNTRY_ONLY, bare_country=code, vague=True)


def _as_state(match: Match, records_by_country: Counter[str]) -> Match:
    if not match.bare_states:
        return match
    state = max(match.bare_states, key=lambda state: (records_by_country[state[:2]], state[:2] == "US"))
    return Match(None, state[:2], state, STATE_ONLY, vague=True)


@cache
def _metro_region(metro: int) -> Region:
    centre = town_region(gazetteer().town(metro))
    return centre._replace(name=gazetteer().metro_names.get(centre.region_id, centre.name))
