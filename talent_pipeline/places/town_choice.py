"""Decides which of its namesakes each part of a location means. A wrong town is worse than none."""

import math
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

from talent_pipeline.places.gazetteer import Gazetteer, Town
from talent_pipeline.places.parts import LARGE_CITY, WORLD_CITY, Part
from talent_pipeline.places.text import COMPASS_WORDS

LEAD = 4  # how many times a town must outweigh its namesakes in other metros
LEAD_IN_STATE = 2
LEAD_BESIDE_UNKNOWN = 20  # the unknown part may be the county of a small namesake
US_STATE_BONUS = 50  # "Richmond, CA" is California, but "London, CA" is Canada
SMALLEST_ALONE = 15_000  # the weight that a name needs without a state or country
LONG_NAME = 11  # letters; such a name is seldom a company or a common word, so it needs less weight
NEIGHBOURS_KM = 60
METRO_NAME_KM = 130  # between the towns of a name such as "Cleveland/Akron Area"
# How far outside an area a town may lie, when it is written with that area.
COUNTY_KM = 25  # "Stoke-on-Trent, Staffordshire"
METRO_STATE_KM = 50  # "Washington Metro Area, Virginia"
FORMER_STATE_KM = 200  # "Hyderabad, Andhra Pradesh"

_weight = attrgetter("weight")


class TownChoice:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self._counties = cache(gazetteer.counties)
        self._needs_context = gazetteer.words["needs_context"]

    def counties_in(self, key: str, areas: Sequence[Part]) -> list[str]:
        return [code for code in self._counties(key) if all(area.holds(state_of(code)) for area in areas)]

    def towns(self, parts: list[Part]) -> list[Town]:
        """The towns that the string names for sure, in its order."""
        heads = [i for i, part in enumerate(parts) if part.towns and (i == 0 or not part.areas)]
        found = [self._choose(parts, i) for i in heads]
        if len(heads) == 1 and found[0]:
            return [found[0]]
        if len(heads) > 1 and (pair := self._pair(parts, heads[0], heads[1])):
            near = [any(together(pair, town, parts) for town in parts[i].towns) for i in heads]
            return [pair, *(town for town, is_near in zip(found, near, strict=True) if town and not is_near)]
        towns = [town for town in found if town] or self._area_as_town(parts)
        if len(parts) == 1:
            return towns
        # A city that lies outside the areas after it makes a list: "Mumbai, Stockholm", "Hong Kong / Phoenix, AZ".
        cities = self._cities([parts[i] for i, town in zip(heads, found, strict=True) if not town])
        if cities and not towns:
            towns = [city for city in self._cities(parts[heads[-1] + 1 :]) if not together(city, cities[0], parts)]
        return [*towns, *cities] if towns else []

    def _cities(self, parts: list[Part]) -> list[Town]:
        """The large cities that these parts would name if each stood alone."""
        return [town for part in parts if part.towns for town in self.towns([part]) if town.population >= LARGE_CITY]

    def _area_as_town(self, parts: list[Part]) -> list[Town]:
        """An area that is also a town: "Chaoyang District, Beijing, China", "Singapore"."""
        for position, part in enumerate(parts):
            if position and part.areas and part.towns and (town := self._choose(parts, position)):
                return [town]
        last = parts[-1]
        city_state = self.gazetteer.countries[last.country].city_state if last.country else None
        is_code = len(last.key) <= 3 and last.key.isascii() and last.key != "hk"
        return [] if city_state is None or is_code else [self.gazetteer.town(city_state)]

    def _pair(self, parts: list[Part], first: int, second: int) -> Town | None:
        """Two names tell each other apart: "Hollywood, Los Angeles", "Urbana-Champaign"."""
        if any(part.areas for part in parts[first + 1 : second]) or parts[first].country:
            return None
        areas = areas_of(parts, second)
        others = [town for town in inside(parts[second].towns, areas) if town.weight >= SMALLEST_ALONE]
        pairs = [
            (town.weight * other.weight, town)
            for town in inside(parts[first].towns, areas)
            for other in others
            if together(town, other, parts)
        ]
        return max(pairs)[1] if pairs else None

    def _choose(self, parts: list[Part], position: int) -> Town | None:
        """The town that one part names, given the states and countries around it; None if there is doubt."""
        part = parts[position]
        areas = areas_of(parts, position)
        towns = self._agreeing(parts, position, areas)
        if not towns or (part.loose and part.key in COMPASS_WORDS):
            return None
        if len(towns) > 1 and areas and len(areas[0].countries) > 1:
            towns = _prefer_us_states(towns, areas[0])
        best, rival = towns[0], 0
        in_state = any(best.state in area.codes for area in areas)
        if len(towns) > 1:
            if in_state:  # there, a town's own name beats another town's second name
                towns = [town for town in towns if town.own_name and LEAD * town.weight >= best.weight] or towns
                best = towns[0]
            rivals = (t for t in towns if t.metro != best.metro and (t.own_name or not (areas and best.own_name)))
            rival = next((town.weight for town in rivals), 0)
        if part.areas:
            if not in_state and not _town_over_area(part, best, position, areas):
                return None
            rival = max(rival, _state_rival(part, best, areas))
        if in_state:
            return best if best.weight >= LEAD_IN_STATE * rival and not _two_cities(part, best, areas) else None
        smallest = SMALLEST_ALONE if len(part.key) < LONG_NAME else SMALLEST_ALONE / 5
        if (part.loose or not areas) and (best.weight < smallest or part.key in self._needs_context):
            return None
        if not areas and len(part.key) < 4 and part.key.isascii() and not best.own_name:
            return None
        beside_unknown = not areas and not all(other.known for other in parts[position:])
        return best if best.weight >= (LEAD_BESIDE_UNKNOWN if beside_unknown else LEAD) * rival else None

    def _agreeing(self, parts: list[Part], position: int, areas: list[Part]) -> Sequence[Town]:
        """The towns of a part's name that lie in the countries, states and county named beside it."""
        part = parts[position]
        towns = inside(part.towns, areas)
        if part.metro and areas:
            cities = [town for town in part.towns if town.weight >= LARGE_CITY and town not in towns]
            towns = sorted([*towns, *self._bordering(cities, areas, METRO_STATE_KM)], key=_weight, reverse=True)
        elif not towns and len(areas) > 1 and areas[-1].country not in (None, "US"):  # there, too many share a name
            home = [town for town in part.towns if town.country == areas[-1].country]
            cities = [town for town in home if town.population >= (50_000 if len(home) == 1 else 500_000)]
            towns = self._bordering(cities, areas, FORMER_STATE_KM)
        for after in parts[position + 1 : position + 2] if areas else ():
            if any(
                area.kind != "district" and any(area.code in (t.state, t.country) for t in towns)
                for area in after.areas
            ):
                break
            seats = [town for town in inside(after.towns, areas) if town.own_name]
            if seats and not after.areas:  # two towns, which `_pair` reads
                break
            counties = self.counties_in(after.key, areas)
            seats = [seat for seat in seats if seat.weight >= SMALLEST_ALONE]  # "Clifton, Bristol"
            if counties or seats:
                near = (
                    town
                    for town in towns
                    if any(self.gazetteer.borders(town, code, COUNTY_KM) for code in counties)
                    or any(town.metro == seat.metro or km_between(town, seat) <= COUNTY_KM for seat in seats)
                )
                towns = [town for town in towns if town.county in counties] or list(near)
        return towns

    def _bordering(self, towns: list[Town], areas: list[Part], km: float) -> list[Town]:
        def agrees(town: Town, area: Part) -> bool:
            states = (code for code in area.codes if code[:3] == town.state[:3])
            return area.holds(town.state) or any(self.gazetteer.borders(town, state, km) for state in states)

        return [town for town in towns if all(agrees(town, area) for area in areas)]


def state_of(county: str) -> str:
    return ".".join(county.split(".")[:2])


def areas_of(parts: list[Part], position: int) -> list[Part]:
    """The next run of states and countries after a part; if there is none, those before it ("US, Texas, Austin")."""
    areas: list[Part] = []
    for part in parts[position + 1 :]:
        if part.areas:
            areas.append(part)
        elif areas and part.towns:
            break
    if not areas and position and parts[0].areas and (parts[0].country or mainly_area(parts[0])):
        areas = [part for part in parts[:position] if part.areas]
    if len(areas) > 1 and (named := [area.sure_country for area in areas if area.sure_country]):
        # A name that the country has no area for is a namesake abroad: "Center District, Israel".
        areas = [area for area in areas if area.country or named[-1] in area.countries]
    return areas


def inside(towns: Sequence[Town], areas: list[Part]) -> Sequence[Town]:
    for area in areas:
        towns = [town for town in towns if area.holds(town.state)]
    return towns


def _prefer_us_states(towns: Sequence[Town], area: Part) -> Sequence[Town]:
    """Most US state codes are also a country's, or a province's abroad ("Milan, MI")."""
    if not any(town.country == "US" and town.state in area.codes for town in towns):
        return towns
    american = [town._replace(weight=town.weight * US_STATE_BONUS) for town in towns if town.country == "US"]
    return sorted([*american, *(town for town in towns if town.country == area.country)], key=_weight, reverse=True)


def _two_cities(part: Part, town: Town, areas: list[Part]) -> bool:
    """Whether a village in a state may be two cities instead: "Boston, New York"."""
    if len(areas) > 1 or town.weight >= SMALLEST_ALONE / 2 or not areas[0].towns or len(areas[0].key) <= 3:
        return False
    return min(part.towns[0].weight, areas[0].towns[0].weight) >= WORLD_CITY and part.towns[0].own_name


def _town_over_area(part: Part, town: Town, position: int, areas: list[Part]) -> bool:
    """Whether a name that is also an area's can mean the town, when no state says so."""
    if part.country:  # "Armenia, Colombia" and "Panama, Panama", but not "Jamaica"
        return bool(areas) and areas[0].country is not None and len(part.key) > 3 and not position and town.own_name
    if all(area.kind in ("code", "abbreviation") for area in part.areas) and part.key not in ("dc", "cdmx"):
        return town.own_name and len(part.key) > 2
    if position:  # "Smalltown, São Paulo, Brazil" names the state
        return town.fills_state or (town.population >= LARGE_CITY and (part.metro or not part.states))
    return True


def _state_rival(part: Part, town: Town, areas: list[Part]) -> int:
    """The population of the largest state that the part may mean instead of the town."""
    if part.metro and town.weight >= WORLD_CITY and town.own_name:  # "Washington Metro Area"
        return 0
    if not areas and town.country != "GB" and town.weight < WORLD_CITY and "GB" in part.countries:
        return WORLD_CITY  # an English county: "Kent", "Surrey"
    states = part.states
    # Buenos Aires and Moscow are states of their own, beside a larger one of the same name.
    if town.namesake and (town.population >= 2 * WORLD_CITY or any(state.code == town.state for state in states)):
        states = [state for state in states if state.code[:2] != town.country]
    return max((s.population for s in states if all(s.code[:2] == area.country for area in areas)), default=0)


def mainly_area(part: Part) -> bool:
    """Whether a name, standing alone, is a country or a state more than it is a town."""
    largest_town = next((town.weight for town in part.towns if town.country not in part.countries), 0)
    return bool(part.country) or any(a.kind != "district" and a.population > LEAD * largest_town for a in part.areas)


def together(town: Town, other: Town, parts: list[Part]) -> bool:
    reach = METRO_NAME_KM if any(part.metro for part in parts) else NEIGHBOURS_KM
    return town.metro == other.metro or km_between(town, other) <= reach


def km_between(town: Town, other: Town) -> float:
    """Good for near towns, and many times quicker than the great circle through NumPy."""
    east = (town.longitude - other.longitude) * math.cos(math.radians(town.latitude))
    return 111.2 * math.hypot(town.latitude - other.latitude, east)
