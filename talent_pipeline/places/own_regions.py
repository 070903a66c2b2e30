"""The user's own region list (raw/regions), which wins over the gazetteer."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from talent_pipeline.geography import distance_km
from talent_pipeline.places.gazetteer import Town, gazetteer
from talent_pipeline.places.matching import COUNTRY_ONLY, STATE_ONLY, Match
from talent_pipeline.places.regions import REGION_TYPES, Region


def spelling(text: str) -> str:
    """How the user's own names and overrides are compared: without case or spacing, but with their numbers."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


class OwnRegions:
    def __init__(self, regions: pd.DataFrame | None) -> None:
        frame = (pd.DataFrame() if regions is None else regions).reindex(columns=list(REGION_TYPES))
        self.frame = frame.astype(REGION_TYPES).reset_index(drop=True)
        self.ids: list[str] = self.frame["region_id"].tolist()
        self.names: list[str] = self.frame["name"].fillna(self.frame["region_id"]).tolist()
        self._exact = set(self.ids)
        self._by_spelling: dict[str, str] = {}
        for written in (self.names, self.ids):
            spellings = [spelling(text) for text in written]
            uses = Counter(spellings)
            self._by_spelling |= {s: i for s, i in zip(spellings, self.ids, strict=True) if uses[s] == 1}

    def named(self, location: str) -> str | None:
        """The region whose id or name this is. A name that two regions share is neither's."""
        if not self.ids:
            return None
        return location.strip() if location.strip() in self._exact else self._by_spelling.get(spelling(location))


class OwnMap:
    """Where the user's regions lie. One that is named after a state or country covers it; any other is a point."""

    def __init__(self, own: OwnRegions, names: Sequence[Match]) -> None:
        """`names` is what the gazetteer makes of each region's name. It fills in what the list leaves out."""
        self.regions: dict[str, Region] = {}
        self._covering: dict[str, str] = {}
        for row, name, match in zip(own.frame.itertuples(), own.names, names, strict=True):
            area = (
                match.state if match.reason == STATE_ONLY else match.country if match.reason == COUNTRY_ONLY else None
            )
            if area:
                self._covering[area] = row.region_id
            place = row if pd.notna(row.latitude) else match.town or gazetteer().countries.get(area or "")
            position = (place.latitude, place.longitude) if place else (None, None)
            country = row.country if pd.notna(row.country) else match.country
            self.regions[row.region_id] = Region(row.region_id, name, country, *position)

    def covering(self, state: str | None, country: str | None) -> str | None:
        return self._covering.get(state or "") or self._covering.get(country or "")

    def nearest(self, towns: Mapping[int, Town], centres: Mapping[int, int], km: float) -> dict[int, str]:
        """Town id -> the point that it joins. `centres` gives each town's metro, and `towns` holds both.

        A metro whose centre is within `km` of a point goes to the user's regions whole. Any other metro loses only
        the towns that are closer to a point than to its centre, so that a listed Baltimore does not split Washington.
        """
        areas = set(self._covering.values())
        points = [r for r in self.regions.values() if r.latitude is not None and r.region_id not in areas]
        if not (points and towns and km):
            return {}
        from scipy.spatial import KDTree  # slow to import, and most runs have no list

        here = np.array([(town.latitude, town.longitude) for town in towns.values()])
        home = np.array([(towns[centres[town]].latitude, towns[centres[town]].longitude) for town in towns])
        listed = np.array([(point.latitude, point.longitude) for point in points])
        _, closest = KDTree(_on_sphere(listed)).query(_on_sphere(here))
        to_point, to_centre = distance_km(*here.T, *listed[closest].T), distance_km(*here.T, *home.T)
        near = {
            town: points[point].region_id for town, point, d in zip(towns, closest, to_point, strict=True) if d <= km
        }
        joined = {}
        for town, closer in zip(towns, to_point < to_centre, strict=True):
            if centres[town] in near:
                joined[town] = near.get(town, near[centres[town]])
            elif closer and town in near:
                joined[town] = near[town]
        return joined


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    phi, lam = np.radians(degrees.T)
    return np.column_stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])
