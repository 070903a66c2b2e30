import numpy as np
import pytest

from talent_pipeline.modelling.training import seeded
from talent_pipeline.trajectory.models.gated_gru import Gate, GatedGRU, Variant
from talent_pipeline.trajectory.models.gated_gru.contrast import JITTER, positive_samples
from talent_pipeline.trajectory.models.gated_gru.filters import boosting_filter, mmd_filter
from talent_pipeline.trajectory.models.gated_gru.samples import Stays, labelled
from talent_pipeline.trajectory.sphere import apart_km, length


def test_stays_merge_only_consecutive_points_of_one_user(along_equator, km_east):
    stays = Stays(along_equator(a=[0, 0.1, 5, 0, 0.05], b=[0.05, 3]), 0.2)
    assert km_east(stays.centres) == pytest.approx([0.05, 5, 0.025, 0.05, 3], abs=1e-4)
    assert stays.merged_length(np.arange(7)).tolist() == [1, 1, 2, 3, 3, 1, 2]


def test_a_pattern_loses_place_heading_and_scale_and_maps_back(along_equator):
    shape = np.array([0, 30, 10, 50, 40, 70, 20])
    tracks = along_equator(a=shape, b=900 - 7 * shape)
    origins = np.array([3, 10])
    view = Stays(tracks, 0.2).patterns(origins)
    first, second = labelled(view, tracks, origins)
    assert first == pytest.approx(second, abs=0.005)
    future = tracks.position[tracks.future(origins)[0]]
    assert length(view.restore(view.normalise(future)) - future).max() < 1e-6


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keep", [mmd_filter, boosting_filter])
def test_filters_drop_what_is_unlike_the_source(keep, seed):
    random = np.random.default_rng(seed)
    source, added = random.normal(size=(2, 1000, 6))
    assert keep(source, added, random).mean() > 0.85
    added[:200] += 4
    kept = keep(source, added, random)
    assert kept[:200].mean() < 0.25
    assert kept[200:].mean() > 0.6


def test_positive_samples_lie_near_their_originals():
    samples = np.random.default_rng(0).normal(size=(200, 11)).astype(np.float32)
    with seeded(0):
        assert (positive_samples(samples) - samples).std() == pytest.approx(JITTER, rel=0.15)


def test_the_gate_learns_which_expert_wins_at_each_length():
    merged = np.tile([1, 2, 3, 4], 250)
    with seeded(0):
        gate = Gate().learn(merged, pattern_loss=np.where(merged <= 2, 0.0, 2.0), point_loss=np.ones(1000))
    assert gate.picks_pattern(np.array([1, 2, 3, 4, 8])).tolist() == [True, True, False, False, True]


def test_transfer_teaches_a_pattern_that_the_main_data_is_too_short_for(along_equator):
    def walkers(users, points, seed):
        speeds = np.random.default_rng(seed).uniform(1, 3, users)
        return along_equator(**{f"u{n}": speed * np.arange(points) for n, speed in enumerate(speeds)})

    tracks, parts = walkers(20, 12, 0), Variant(contrastive=False, mmd=False, boosting=False, expert="pattern")
    train, origins = tracks.head(np.full(20, 3)), tracks.last - 3

    def error(external):
        position = GatedGRU(0, external, parts).fit(train).predict(tracks, origins).position
        return np.median(apart_km(position[:, 2], tracks.position[tracks.last]))

    assert error(walkers(30, 30, 1)) < error(None) / 4
