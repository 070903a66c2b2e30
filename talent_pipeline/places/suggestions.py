"""Guesses for unresolved strings. They are shown to the user and never used: close spellings are often wrong."""

from functools import cached_property

from rapidfuzz import fuzz, process

from talent_pipeline.places.matching import AMBIGUOUS, SEVERAL, STATE_ONLY, UNKNOWN, Match, Matcher

SEARCHED_TOWNS = 30_000  # the largest; about 15,000 people or more
SHOWN = 3


class Suggester:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._gazetteer = matcher.gazetteer

    @cached_property
    def _keys(self) -> list[str]:
        return self._gazetteer.largest_towns(SEARCHED_TOWNS)

    def suggest(self, location: str, match: Match) -> str | None:
        """The ids of up to three towns that the string may mean, likeliest first; each works as an override."""
        if match.reason not in (AMBIGUOUS, SEVERAL, STATE_ONLY, UNKNOWN):
            return None
        parts = self._matcher.split(location[:200])
        if not parts:
            return None
        if match.reason == SEVERAL:
            towns = [part.towns[0] for part in parts if part.towns and not part.areas]
        elif match.reason == STATE_ONLY:
            towns = [town for town in parts[0].towns if town.own_name and town.population >= 100_000]
        elif parts[0].towns:
            towns = list(parts[0].towns)
        else:
            close = process.extract(parts[0].key, self._keys, scorer=fuzz.ratio, score_cutoff=82, limit=20)
            towns = [self._gazetteer.town(town) for _, _, town in close]
        ids = dict.fromkeys(town.region_id for town in towns if match.country in (None, town.country))
        return ", ".join(list(ids)[:SHOWN]) or None
