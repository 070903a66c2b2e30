"""The names of countries, states and districts in many languages, tied to GeoNames' codes. Used to build the index."""

import gettext
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pycountry
from babel import Locale
from babel.core import UnknownLocaleError

from talent_pipeline.places.text import area_key, key, words

LANGUAGES = "en de fr es pt it nl pl sv da nb fi cs ro hu tr ru uk el id vi th ar he ja ko zh zh_Hant".split()  # noqa: SIM905
ISO_LANGUAGES = "en de fr es pt_BR it nl pl sv tr ru uk id ja ko zh_CN zh_TW".split()  # noqa: SIM905
ABBREVIATED = {"US", "CA", "AU", "BR", "MX", "IN", "DE", "CH", "IT"}  # where people write the ISO code after a town

AreaName = tuple[str, str, str]  # key, code ("US" or "US.MA"), kind


def country_names(countries: Mapping[str, Mapping[str, Any]], names: Mapping[str, Any]) -> Iterator[AreaName]:
    """Each country's codes and English names (kind "country"), and its names in other languages ("translation")."""
    for code, country in countries.items():
        iso = pycountry.countries.get(alpha_2=code)
        official = [getattr(iso, field, "") for field in ("name", "official_name", "common_name")]
        for name in (code, country["iso3"], country["name"], *official, *names["countries"].get(code, ())):
            yield key(name), code, "country"
    speakers = defaultdict(list, {language: list(countries) for language in LANGUAGES})
    for code, country in countries.items():
        speakers[country["languages"].split(",")[0].split("-")[0]].append(code)
    for language, codes in speakers.items():
        try:
            territories = Locale.parse(language or "en").territories
        except UnknownLocaleError:
            continue
        yield from ((key(territories[code]), code, "translation") for code in codes if code in territories)


def state_names(states: Mapping[str, str], iso: Mapping[str, str], names: Mapping[str, Any]) -> Iterator[AreaName]:
    """First-level areas (kind "state"), their ISO "code" or other "abbreviation", and each "district" within them.

    GeoNames has one English name a state. ISO 3166-2 has local names and translations, under the codes that `iso` ties
    to GeoNames'. An ISO area that is tied to nothing still tells the country.
    """
    yield from ((spelling, code, "state") for code, name in states.items() for spelling in _keys(name))
    catalogues = [
        gettext.translation("iso3166-2", pycountry.LOCALES_DIR, [language], fallback=True) for language in ISO_LANGUAGES
    ]
    tied: dict[str, str | None] = {}
    subdivisions: list[Any] = list(pycountry.subdivisions)
    for area in sorted(subdivisions, key=lambda area: (area.parent_code is not None, area.code)):
        country, abbreviation = area.code.split("-")
        written = dict.fromkeys([area.name, *(catalogue.gettext(area.name) for catalogue in catalogues)])
        spellings = [part for name in written for part in name.replace("]", "").replace("[", "/").split("/")]
        keys = [spelling for name in spellings for spelling in _keys(name)]
        parent = tied.get(area.parent_code)
        state = tied[area.code] = parent or iso.get(area.code)
        kind = "state" if state and not parent else "district"
        yield from ((spelling, state or country, kind) for spelling in keys)
        if state and country in ABBREVIATED and abbreviation.isalpha():
            yield abbreviation.lower(), state, "code"
    for table, kind in (("states", "abbreviation"), ("districts", "district")):
        yield from ((key(name), code, kind) for code, written in names[table].items() for name in written)


def _keys(name: str) -> list[str]:
    name_words = words(name)
    short = area_key(name_words)
    return ["".join(name_words), *([short] if len(short) > 2 or not short.isascii() else [])]
