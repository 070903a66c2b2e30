"""Which towns form a metro area. The rule reads the gazetteer only, so it is the same for every dump."""

import numpy as np
from scipy.spatial import KDTree

from talent_pipeline.geography import to_vectors

SMALLEST_CENTRE = 5_000
REACH_KM = 40.0  # of a city of REACH_POPULATION; it grows with the fourth root of the population
REACH_POPULATION = 600_000
LONGEST_REACH_KM = 55.0
PEER_REACH = 0.55  # a city over half the centre's size joins it only within this part of the reach
SPREAD_OUT = {"US": 1.4, "CA": 1.4, "AU": 1.4}  # longer commutes, and city limits that hold less of the city


def metro_centres(
    latitude: np.ndarray, longitude: np.ndarray, population: np.ndarray, country: np.ndarray
) -> np.ndarray:
    """For each town, the position of its metro's centre. Towns come largest first.

    A town that no earlier centre reaches is a centre. Only centres reach, so metros do not chain, and none crosses
    a border. A town that several centres reach joins the one with the highest population / distance.
    """
    points = to_vectors(latitude, longitude)
    tree = KDTree(points)  # at these distances the chord is the arc to within a metre
    _, nation = np.unique(country, return_inverse=True)
    centre = np.arange(len(points))
    pull = np.zeros(len(points))
    for city in np.flatnonzero(population >= SMALLEST_CENTRE).tolist():
        if centre[city] != city:
            continue
        size = population[city]
        reach = SPREAD_OUT.get(country[city], 1.0) * min(REACH_KM * (size / REACH_POPULATION) ** 0.25, LONGEST_REACH_KM)
        near = np.array(tree.query_ball_point(points[city], reach))
        near = near[(near > city) & (nation[near] == nation[city])]
        km = np.linalg.norm(points[near] - points[city], axis=1)
        attraction = size / np.maximum(km, 1)
        joins = (attraction > pull[near]) & ((2 * population[near] <= size) | (km <= PEER_REACH * reach))
        centre[near[joins]] = city
        pull[near[joins]] = attraction[joins]
    return centre
