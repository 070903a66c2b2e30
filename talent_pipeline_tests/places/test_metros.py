import numpy as np

from talent_pipeline.geography import distance_km
from talent_pipeline.places.metros import metro_centres

KM_PER_DEGREE = 111.195


def centres(*towns):
    """Towns on the equator, as (km east, population, country)."""
    km, population, country = map(np.array, zip(*towns, strict=True))
    return metro_centres(np.zeros(len(km)), km / KM_PER_DEGREE, population, country).tolist()


def test_a_city_of_600_000_reaches_40_km_and_does_not_chain():
    assert centres((0, 600_000, "DE"), (39, 100_000, "DE"), (41, 1_000, "DE")) == [0, 0, 2]


def test_commutes_are_longer_in_the_us_and_stop_at_a_border():
    assert centres((0, 600_000, "US"), (55, 9_000, "US"), (-57, 8_000, "US"), (5, 1_000, "MX")) == [0, 0, 2, 3]


def test_a_peer_joins_only_from_close_by():
    assert centres((0, 600_000, "DE"), (21, 400_000, "DE"), (-23, 400_000, "DE")) == [0, 0, 2]


def test_a_town_between_two_centres_joins_the_stronger_pull():
    # 600 / 26 beats 400 / 19, and 600 / 28 loses to 400 / 17.
    assert centres((0, 600_000, "DE"), (45, 400_000, "DE"), (26, 900, "DE"), (28, 800, "DE")) == [0, 1, 0, 1]


def test_random_towns_join_a_larger_centre_nearby():
    rng = np.random.default_rng(0)
    latitude, longitude = rng.uniform(60, 63, 2_000), (rng.uniform(177, 183, 2_000) + 180) % 360 - 180
    population = np.sort(500 * (1 + rng.pareto(0.8, 2_000)))[::-1]
    country = rng.choice(["RU", "FI"], 2_000)
    centre = metro_centres(latitude, longitude, population, country)
    assert (centre != np.arange(2_000)).sum() > 1_000
    assert (centre[centre] == centre).all()
    assert (population[centre] >= population).all()
    assert (country[centre] == country).all()
    assert distance_km(latitude, longitude, latitude[centre], longitude[centre]).max() <= 55.01
