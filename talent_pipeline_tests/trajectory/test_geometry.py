import numpy as np
import pytest
import torch
from sklearn.cluster import DBSCAN

from talent_pipeline.geography import to_degrees, to_vectors
from talent_pipeline.trajectory.clusters import dbscan
from talent_pipeline.trajectory.models.place_mixture.kernels import WIDTHS_KM, KernelMixture, within
from talent_pipeline.trajectory.sphere import apart_km, from_plane, length, to_plane
from talent_pipeline.trajectory.votes import Votes

ORIGIN = to_vectors(np.array(0.0), np.array(10.0))


def test_the_plane_keeps_distance_and_inverts_everywhere():
    random = np.random.default_rng(0)
    a, b = (to_vectors(random.uniform(-90, 90, 500), random.uniform(-180, 180, 500)) for _ in range(2))
    offsets = to_plane(a, b)
    assert np.abs(offsets) == pytest.approx(apart_km(a, b))
    assert length(from_plane(a, offsets) - b).max() < 1e-6


def test_east_across_the_antimeridian_is_a_short_way():
    offset = to_plane(to_vectors(np.array(0.0), np.array(179.5)), to_vectors(np.array(0.0), np.array(-179.5)))
    assert offset == pytest.approx(111.195, abs=1e-3)
    assert to_degrees(from_plane(ORIGIN, np.array(111.195j))) == pytest.approx((1, 10), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_dbscan_matches_scikit_learn_for_each_group(seed):
    random = np.random.default_rng(seed)
    position = from_plane(ORIGIN, 0.07 * (random.integers(30, size=300) + 1j * random.integers(30, size=300)))
    group = random.integers(3, size=300)
    found = dbscan(position, 0.2, group)
    same = np.zeros((300, 300), dtype=bool)
    for each in range(3):
        rows = np.flatnonzero(group == each)
        labels = DBSCAN(eps=0.2, min_samples=1).fit_predict(position[rows])
        same[np.ix_(rows, rows)] = labels[:, None] == labels
    assert ((found[:, None] == found) == same).all()


def test_tally_counts_each_row_alone():
    tally = Votes(np.array([[7, 8, 8, 9], [9, 9, 9, 9]]))
    (visits,) = tally.count([np.ones((2, 4))])
    slots, column, real = tally.best(visits, 3)
    assert (visits[slots] * real).tolist() == [[2, 1, 1], [4, 0, 0]]
    assert column[0].tolist() == [1, 0, 3]


def kernels(*parts):
    """From (km east, width number, probability), alike at every step."""
    weight = torch.zeros(1, 3, len(WIDTHS_KM), len(parts))
    for centre, (_, width, probability) in enumerate(parts):
        weight[0, :, width, centre] = probability
    return KernelMixture(
        from_plane(ORIGIN, np.array([[complex(km) for km, _, _ in parts]])), np.ones((1, len(parts))), weight
    )


def test_the_share_within_a_circle_matches_draws():
    draws = kernels((0, 2, 1.0)).draw(40_000, np.random.default_rng(0))[0]
    share = (apart_km(draws, from_plane(ORIGIN, np.array(0.9 + 0j))) < 0.7).mean()
    assert float(within(torch.tensor(0.9**2), torch.tensor(0.6**2), 0.7**2)) == pytest.approx(share, abs=0.008)


def test_four_fifths_of_a_bump_lie_within_twice_its_width():
    assert kernels((0, 3, 1.0)).radius(np.tile(ORIGIN, (1, 3, 1)), 0.8) == pytest.approx(np.full((1, 3), 5), rel=0.01)


def test_a_wide_aim_prefers_two_neighbours_to_one_likelier_place(km_east):
    guess = km_east(kernels((0, 0, 0.4), (10, 0, 0.3), (10.6, 0, 0.3)).best_guess(np.array([0.03, 0.8, 0.8])))[0]
    assert guess[0] == pytest.approx(0, abs=0.01)
    assert 10 < guess[1] < 10.6


def test_top_places_are_distinct_and_likeliest_first(km_east):
    places, chances = kernels((0, 0, 0.3), (5, 0, 0.4), (5.02, 0, 0.1), (9, 0, 0.2)).top_places()
    assert km_east(places[0, 0, :3]) == pytest.approx([5, 0, 9], abs=1e-3)
    assert chances[0, 0, :3] == pytest.approx([0.5, 0.3, 0.2], abs=0.015)
    assert np.isnan(places[0, 0, 3:]).all()
