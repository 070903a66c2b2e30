import numpy as np
import pandas as pd
import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.evaluation.data.scale import read_scale
from talent_pipeline.tabular.columns import categories


def label(values):
    return categories(pd.Series(values, dtype="str", name="Rating"))


@pytest.mark.parametrize(
    "order",
    [
        ["-1", "2", "2.5", "10"],
        ["Bottom", "Middle", "Top"],
        ["差", "中", "良", "优"],
        ["不合格", "基本合格", "合格", "优秀"],
        ["PIP", "Needs Improvement", "Fully Meets", "Exceeds"],
        ["Low", "Good", "Excellent", "Outstanding"],
        ["very_poor", "POOR", "Fair", "Good", "Very good"],
        ["Below Expectations", "Meets expectations", "Exceeds expectations"],
        ["Low performer", "Solid performer", "High performer"],
        ["3 - Poor", "2 - Good", "1 - Outstanding"],
        ["F", "B-", "B", "B+", "A", "S"],
        ["4 - Poor", "3 - Getting there", "2 - Strong", "1 - Role model"],
        ["Insuffisant", "Passable", "Bien", "Très bien"],
        ["1 star", "2 stars", "5 stars"],
    ],
)
def test_plain_scales_order_themselves(order):
    places = np.random.default_rng(0).permutation(np.arange(len(order)).repeat(2))
    scale = read_scale(label([order[place] for place in places]), None)
    assert scale.grades == order
    assert scale.places.tolist() == places.tolist()


def test_spellings_of_one_grade_merge_and_blanks_are_ungraded():
    scale = read_scale(label(["3", "3.0", "3,00", "04", None, "N/A", "Not rated", "0"]), None, ungraded=[0])
    assert (scale.grades, scale.places.tolist()) == (["3", "4"], [0, 0, 0, 1, -1, -1, -1, -1])
    assert sorted(scale.ungraded) == ["0", "N/A", "Not rated"]


def test_99_is_no_grade():
    assert read_scale(label(["1", "2", "3", "99"]), None).places.tolist() == [0, 1, 2, -1]


def test_the_setting_overrides_the_plain_order():
    assert read_scale(label(["1", "2", "4"]), [5, 4, 3, 2, 1]).grades == ["4", "2", "1"]
    assert read_scale(label(["None", "lots", "Some"]), ["none", "some", "Lots"]).places.tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    ("values", "given", "message"),
    [
        (["Red", "Amber", "Green"], None, "not plain"),
        (["Top", "Outstanding", "Low"], None, "not plain"),
        (["Tier 1", "Tier 2"], None, "not plain"),
        (["1", "2", "Good"], None, "not plain"),
        (["Red", "Amber", "Green"], ["Red", "Green"], '"Amber", which'),
        (["a", "b"], ["a", "b", "A"], "twice"),
        (["3", "3.0", None], None, 'holds only "3"'),
        ([None, None], None, "no grades"),
        ([str(n) for n in range(21)], None, "21 different values"),
    ],
)
def test_an_unclear_scale_is_refused_with_its_cause(values, given, message):
    with pytest.raises(InputError, match=message):
        read_scale(label(values), given)
