from dataclasses import replace

import numpy as np
import pytest

from benchmarks import trajectory as reference
from talent_pipeline.errors import CannotRun
from talent_pipeline.trajectory.backtest import make_splits
from talent_pipeline.trajectory.models import all_models
from talent_pipeline.trajectory.models.gaussian_mixture import GaussianMixture
from talent_pipeline.trajectory.models.markov import Markov
from talent_pipeline.trajectory.models.naive import Velocity, favourite_places
from talent_pipeline.trajectory.models.place_mixture import PlaceMixture
from talent_pipeline.trajectory.models.place_mixture.crowd import Crowd
from talent_pipeline.trajectory.sphere import apart_km, from_plane
from talent_pipeline_tests.contract import assert_keeps_the_contract


@pytest.mark.parametrize("split_name", ["per_user", "by_date"])
@pytest.mark.parametrize("name", all_models(0, None))
def test_predictions_ignore_later_points_and_other_users_test_points(commuters, name, split_name):
    user, stop = 3, 44
    trains = commuters.before < make_splits(commuters, 10**6, 0)[split_name].train.counts[commuters.user]
    hidden = np.where(commuters.user == user, commuters.before > stop, ~trains)
    moved = from_plane(
        commuters.position, np.random.default_rng(1).normal(0, 30, (len(commuters), 2)).view(complex)[:, 0]
    )
    altered = replace(
        commuters,
        position=np.where(hidden[:, None], moved, commuters.position),
        time=commuters.time + hidden * 5000.0,
    )

    def predict(tracks):
        split = make_splits(tracks, 10**6, 0)[split_name]
        origins = split.origins[tracks.user[split.origins] == user]
        prediction = all_models(0, None)[name].fit(split.train).predict(tracks, origins)
        return prediction, tracks.before[origins] <= stop

    (first, earlier), (second, _) = predict(commuters), predict(altered)
    assert earlier.sum() >= 5
    for part, values in vars(first).items():
        if values is not None:
            np.testing.assert_array_equal(values[earlier], vars(second)[part][earlier])
    assert (first.position[~earlier] != second.position[~earlier]).any()


@pytest.mark.parametrize("name", all_models(0, None))
def test_every_model_keeps_the_contract(commuters, along_equator, name):
    tracks = commuters.head(np.full(30, 5))
    assert_keeps_the_contract(all_models(0, along_equator(a=range(20)))[name], tracks, tracks.last)


def test_the_model_is_chosen_inside_the_training_points_of_both_tests(commuters):
    splits = make_splits(commuters, 10**6, 0)
    assert splits["per_user"].train.counts.tolist() == [10] * 30
    assert len(splits["per_user"].origins) == 30 * 40
    assert splits["selection"].train.counts.tolist() == [7] * 30
    by_date = splits["by_date"]
    assert len(by_date.train) == 1200
    assert by_date.train.time.max() < commuters.time[by_date.origins + 1].min()
    for test in ("per_user", "by_date"):
        assert (splits["selection"].tracks.counts <= splits[test].train.counts).all()


def test_markov_by_hand(along_equator, km_east):
    train = along_equator(a=[0, 5, 0.1, 5, 0.05, 9], b=[])  # 0 leads to 5 twice and to 9 once; 9 is never left
    tracks = along_equator(a=[1], b=[3])
    found = km_east(Markov().fit(train).predict(tracks, np.arange(2)).position)
    assert found[0] == pytest.approx([5, 0.05, 9], abs=1e-4)  # after three steps: 9 with 5/9, 5 with 4/9
    assert found[1] == pytest.approx([3, 3, 3], abs=1e-4)  # no training points: stays


def test_gaussian_mixture_learns_a_shuttle(along_equator, km_east):
    tracks = along_equator(a=[0, 8] * 10)
    found = GaussianMixture().fit(tracks).predict(tracks, tracks.last).position
    assert km_east(found)[0] == pytest.approx([0, 8, 0], abs=0.05)


@pytest.mark.parametrize(("model", "loop"), [(Markov, reference.markov), (GaussianMixture, reference.gaussian_mixture)])
def test_baselines_match_a_scikit_learn_loop(commuters, model, loop):
    split = make_splits(commuters, 10**6, 0)["by_date"]
    ours = model().fit(split.train).predict(commuters, split.origins).position
    assert (apart_km(ours, reference.loop_over_users(loop, split)) < 0.001).mean() > 0.97


def test_velocity_keeps_speed_across_a_missed_fix(along_equator, km_east):
    tracks = along_equator(a=[0, 1, 2, 4], b=[7])
    tracks = replace(tracks, time=np.array([0.0, 60, 120, 240, 0]))
    found = km_east(Velocity().predict(tracks, tracks.last).position)
    assert found == pytest.approx(np.array([[5, 6, 7], [7, 7, 7]]), abs=1e-4)


def test_favourites_are_the_most_visited_so_far(along_equator, km_east):
    places = favourite_places(along_equator(a=[1, 2, 1, 3, 4, 4, 4]), np.array([3]))
    assert km_east(places[0, 0]) == pytest.approx([1, 3, 2, np.nan, np.nan], abs=1e-4, nan_ok=True)


def test_the_crowd_holds_only_other_users(along_equator):
    tracks = along_equator(a=[0, 1, 2], b=[0, 6], c=[0])
    crowd = Crowd(tracks)
    index, km = crowd.neighbours(np.array([0]), tracks.position[:1])
    assert index[np.isfinite(km)].tolist() == [3]
    assert crowd.density(np.array([0]), tracks.position[None, :2])[0].tolist() == [[2, 0]]


def test_the_mixture_learns_personal_loops(along_equator):
    random = np.random.default_rng(0)
    tracks = along_equator(**{f"u{n}": np.tile(random.uniform(0, 50, 4), 8) for n in range(25)})
    train = tracks.head(np.full(25, 24))
    prediction = PlaceMixture(0).fit(train).predict(tracks, tracks.last - 3)
    truth = tracks.position[tracks.future(tracks.last - 3)[0]]
    assert np.median(apart_km(prediction.position, truth), axis=0).max() < 0.02
    assert (apart_km(prediction.places[:, :, 0], truth) < 0.001).mean() > 0.95


def test_the_mixture_follows_others_to_a_place_new_to_the_user(along_equator, km_east):
    routes = {f"u{n:03}": np.array([0, 7, 3, 20]) + 100 * (n % 5) for n in range(200)}
    tracks = along_equator(**routes)
    train = tracks.head(np.where(np.arange(200) == 0, 0, 4))
    with_crowd, alone = (
        km_east(PlaceMixture(0, crowd=crowd).fit(train).predict(tracks, np.array([0])).position)[0, 0]
        for crowd in (True, False)
    )
    assert with_crowd == pytest.approx(7, abs=0.05)
    assert alone == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("name", ["gated_gru", "place_mixture"])
def test_networks_refuse_a_handful_of_points(along_equator, name):
    with pytest.raises(CannotRun, match="30 pairs"):
        all_models(0, None)[name].fit(along_equator(a=[0, 1, 2]))
