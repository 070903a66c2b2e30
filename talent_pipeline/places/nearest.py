"""Names for positions."""

import numpy as np
from scipy.spatial import KDTree

from talent_pipeline.geography import EARTH_RADIUS_KM
from talent_pipeline.places.gazetteer import Town, gazetteer

FARTHEST_KM = 100


def nearest_towns(latitude: np.ndarray, longitude: np.ndarray) -> list[str | None]:
    """The label of the town nearest to each position, such as "Lyon, France"; None if there is none within 100 km."""
    return [town and town.label for town in towns_at(np.column_stack([latitude, longitude]))]


def towns_at(positions: np.ndarray) -> list[Town | None]:
    """`positions` has a row of latitude and longitude for each."""
    if not len(positions):
        return []
    towns, km = closest(gazetteer().positions(), positions)
    return [gazetteer().town(town) if d <= FARTHEST_KM else None for town, d in zip(towns.tolist(), km, strict=True)]


def closest(candidates: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each position, the row of the closest candidate and the kilometres to it."""
    chord, row = KDTree(_on_sphere(candidates), balanced_tree=False).query(_on_sphere(positions))
    return row, 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    phi, lam = np.radians(degrees.T.astype(float))
    return np.column_stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])
