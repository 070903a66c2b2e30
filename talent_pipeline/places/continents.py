"""The continents among the regions of a table, and their countries in it."""

import re
from collections.abc import Sequence

from talent_pipeline.places.gazetteer import gazetteer
from talent_pipeline.places.matching import Matcher

# Each name's continents, by GeoNames' codes.
CONTINENTS = {
    **dict.fromkeys(("africa", "afrika", "afrique", "áfrica"), ("AF",)),
    **dict.fromkeys(("asia", "asien", "asie"), ("AS",)),
    **dict.fromkeys(("europe", "europa"), ("EU",)),
    **dict.fromkeys(("oceania", "ozeanien", "océanie", "oceanía"), ("OC",)),
    **dict.fromkeys(("america", "americas", "amerika", "amérique", "américa"), ("NA", "SA")),
    "north america": ("NA",),
    "south america": ("SA",),
}
_PART = re.compile(r"((east|west|north|south)(ern)?[- ]?|central |middle |latin |sub-saharan )+| and the caribbean")


def countries_by_continent(ids: Sequence[str]) -> dict[str, list[str]]:
    """For each id that names a continent or a part of one, the ids that are countries of that continent, if any."""
    named = {id: CONTINENTS.get(id.casefold()) or CONTINENTS.get(_PART.sub("", id.casefold())) for id in ids}
    if not any(named.values()):
        return {}
    from talent_pipeline.places.towns import read_countries  # slow to import, and few tables name a continent

    matcher, countries = Matcher(gazetteer()), read_countries()
    home = {id: countries[code]["continentcode"] for id in ids if (code := matcher.match(id).bare_country)}
    members = {
        id: [country for country, continent in home.items() if continent in continents]
        for id, continents in named.items()
        if continents and id not in home  # South Africa is a country
    }
    return {id: found for id, found in members.items() if found}
