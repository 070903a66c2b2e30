"""Names for positions."""

import numpy as np
from scipy.spatial import KDTree

from talent_pipeline.geography import EARTH_RADIUS_KM, to_vectors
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
    tree = KDTree(to_vectors(*candidates.T.astype(float)), balanced_tree=False)
    chord, row = tree.query(to_vectors(*positions.T.astype(float)))
    return row, 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS_KM), 1))
