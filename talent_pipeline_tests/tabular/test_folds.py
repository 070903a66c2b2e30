import numpy as np
import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.tabular.folds import make_folds
from talent_pipeline.tabular.groups import group_rows


def test_groups_follow_chains_across_keys():
    groups = group_rows([np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 2])])
    assert groups.tolist() == [0, 0, 0, 1, 1]


def test_a_likely_key_joins_pairs_but_not_half_the_table():
    rows = np.arange(100)
    assert group_rows([rows], likely=[rows % 2, rows // 2]).tolist() == (rows // 2).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_every_labelled_row_is_tested_once(seed):
    rng = np.random.default_rng(seed)
    y, groups = rng.integers(-1, 4, 200), rng.integers(0, 70, 200)
    folds = make_folds(y, groups, 5, seed)
    assert sorted(np.concatenate([folds.test(f) for f in range(5)])) == np.flatnonzero(y >= 0).tolist()
    for f in range(5):
        g = (f + 1) % 5
        assert not set(groups[folds.train(f)]) & set(groups[folds.test(f)])
        assert not set(groups[folds.train(f, g)]) & set(groups[np.r_[folds.test(f), folds.tune(g)]])


@pytest.mark.parametrize("seed", range(10))
def test_classes_are_spread_evenly_even_a_class_of_two(seed):
    y = np.repeat([0, 1, 2], [53, 2, 25])
    folds = make_folds(y, np.arange(80), 5, seed)
    for k in range(3):
        assert np.ptp(np.bincount(folds.fold[y == k], minlength=5)) <= 1


def test_too_few_people_for_the_folds():
    with pytest.raises(InputError, match="at least 10 labelled"):
        make_folds(np.arange(40) % 2, np.arange(40) // 5, 5, 0)
