import numpy as np
import pandas as pd
import pytest

from talent_pipeline.evaluation.raters import leanings, leniencies
from talent_pipeline.evaluation.review import review_list


def estimate(true, people, rng):
    rater = pd.Series(np.arange(len(true)).repeat(people))
    return leniencies(rater, pd.Series(range(len(rater))), true[rater] + rng.normal(0, 0.5, len(rater))), rater


def test_one_lenient_rater_makes_nobody_else_harsh():
    table, rater = estimate(np.r_[1.0, np.zeros(6)], 60, np.random.default_rng(0))
    assert table["leniency"].tolist() == pytest.approx([1, 0, 0, 0, 0, 0, 0], abs=0.17)
    assert ((leanings(table, rater) != 0) == (rater == 0)).all()


def test_intervals_cover_and_equal_raters_are_not_accused():
    rng = np.random.default_rng(1)
    true = rng.normal(0, 0.4, 400)
    table, _ = estimate(true, 12, rng)
    assert 0.92 < ((table["lower"] < true) & (true < table["upper"])).mean() < 0.99
    assert not leanings(*estimate(np.zeros(400), 12, rng)).any()


def test_a_grade_is_put_down_to_its_rater_when_that_is_the_likelier_story():
    probabilities = np.array([[0.3, 0.6, 0.1], [0.3, 0.6, 0.1], [0.05, 0.85, 0.1], [0.1, 0.2, 0.7], [0.7, 0.2, 0.1]])
    leaning = np.array([0.8, 0.3, 0.8, -0.5, -0.5])
    listed = review_list(np.ones(5, int), probabilities.argmax(axis=1), probabilities, leaning)
    assert listed[["position", "kind"]].values.tolist() == [[0, "lenient rater"], [3, "harsh rater"]]
