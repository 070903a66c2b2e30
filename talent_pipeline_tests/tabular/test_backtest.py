import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from talent_pipeline.errors import CannotRun
from talent_pipeline.modelling import saving
from talent_pipeline.tabular.backtest import Lineup, nested_backtest
from talent_pipeline.tabular.encoding import Design, Encoder
from talent_pipeline.tabular.features import FeatureTable
from talent_pipeline.tabular.folds import make_folds
from talent_pipeline.tabular.models.boosted_trees import BoostedTrees
from talent_pipeline.tabular.models.class_shares import ClassShares
from talent_pipeline.tabular.models.classifier import Classifier
from talent_pipeline.tabular.pooling import fit_pool
from talent_pipeline.tabular.reasons import drivers, effects, main_reasons, typical_values
from talent_pipeline.tabular.recipes import BLEND, WINNER, Rules


class Formula(Classifier):
    """Log odds that are a fixed sum of the standardised columns."""

    def __init__(self, name, slopes):
        self.name, self.slopes = name, slopes

    def predict(self, x, candidates):
        p = expit(x.standard @ np.array(self.slopes))
        return np.stack([1 - p, p], axis=-1)[None]


class Refusing(Formula):
    def fit(self, x):
        raise CannotRun("too few rows")


def table(rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["up", "down", "noise"])
    y = (rng.random(rows) < expit(2 * frame["up"] - frame["down"])).to_numpy().astype(int)
    return frame, FeatureTable.of(frame), y, make_folds(y, np.arange(rows), 5, 0)


def backtest(features, y, folds, models, rules):
    return nested_backtest(features, y, folds, Lineup(models, rules))


def two_classes(log_odds):
    return np.stack([expit(-log_odds), expit(log_odds)], axis=-1)


def test_calibration_is_platt_scaling():
    rng = np.random.default_rng(1)
    z = rng.normal(size=300)
    y = (rng.random(300) < expit(0.5 * z - 1)).astype(int)
    target = np.where(y == 1, (y.sum() + 1) / (y.sum() + 2), 1 / (300 - y.sum() + 2))
    platt = LogisticRegression(C=1e9, tol=1e-9)
    platt.fit(np.r_[z, z][:, None], np.repeat([1, 0], 300), sample_weight=np.r_[target, 1 - target])
    given = two_classes(z)[None]
    np.testing.assert_allclose(fit_pool(given, y)(given), platt.predict_proba(z[:, None]), atol=2e-3)


def test_pool_recovers_weights_for_three_classes_and_gives_none_to_a_wrong_model():
    rng = np.random.default_rng(2)
    scores = rng.normal(size=(3, 20_000, 3))
    y = (0.5 * scores[0] + 1.5 * scores[1] - 0.1 * scores[2] + rng.gumbel(size=(20_000, 3))).argmax(axis=1)
    np.testing.assert_allclose(fit_pool(softmax(scores, axis=2), y).weights, [0.5, 1.5, 0], atol=0.05)


def test_nothing_about_a_fold_depends_on_its_own_labels():
    _, features, y, folds = table()
    models = [ClassShares(name="base"), BoostedTrees(sizes=((4, 5), (4, 20))), Formula("formula", (1, 0, 0))]
    rules = Rules(blend=("boosted_trees", "formula"))
    flipped = np.where(folds.fold == 0, 1 - y, y)
    one, other = (backtest(features, labels, folds, models, rules) for labels in (y, flipped))
    own = folds.fold[one.tested] == 0
    for name in ("base", "boosted_trees", "formula", BLEND, WINNER):
        np.testing.assert_array_equal(one.probabilities[name][own], other.probabilities[name][own])
        assert not np.allclose(one.probabilities[name][~own], other.probabilities[name][~own])
    np.testing.assert_allclose(one.predictors[0](features.values[folds.test(0)]), one.probabilities[WINNER][own])


def test_the_true_model_wins_and_a_failure_is_shown():
    _, features, y, folds = table()
    models = [
        ClassShares(name="base"),
        Refusing("broken", ()),
        Formula("faulty", (1,)),
        Formula("nan", (np.nan, 0, 0)),
        Formula("noise", (0, 0, 1)),
        Formula("true", (2, -1, 0)),
    ]
    result = backtest(features, y, folds, models, Rules())
    assert result.chosen[WINNER].name == "true"
    assert result.lineup.status["broken"] == "too few rows"
    assert result.lineup.status["faulty"] == result.lineup.status["nan"] == "failed: ValueError"
    assert "broken" not in result.probabilities


def test_the_baseline_wins_when_nothing_beats_it():
    _, features, y, folds = table()
    assert (
        backtest(features, y, folds, [ClassShares(name="base"), Formula("noise", (0, 0, 1))], Rules())
        .chosen[WINNER]
        .name
        == "base"
    )


def test_several_classes_with_one_of_two_rows():
    frame, features, _, _ = table()
    y = np.digitize(frame["up"], [-0.5, 0.5, frame["up"].nlargest(2).min()])
    models = [ClassShares(name="base"), BoostedTrees(sizes=((4, 15),))]
    result = backtest(features, y, make_folds(y, np.arange(400), 5, 0), models, Rules())
    reloaded = saving.load(saving.save(result.predictors[-1], "predictor"), "predictor")
    np.testing.assert_array_equal(reloaded(features.values), result.predictors[-1](features.values))
    assert result.probabilities[WINNER].shape == (400, 4)
    assert (result.decisions[WINNER] == y[result.tested]).mean() > 0.9


def test_effects_of_a_linear_model_are_slope_times_distance_from_typical():
    frame, features, y, folds = table()
    result = backtest(features, y, folds, [ClassShares(name="base"), Formula("true", (2, -1, 0))], Rules())
    found = effects(
        result.predictors[-1], features.values, typical_values(features), lambda p: np.log(p[:, 1] / p[:, 0])
    )
    typical = np.sort(frame.to_numpy(), axis=0)[[66, 199, 333]].mean(axis=0)
    slopes = result.predictors[-1].recipe.pool.weights[0] * np.array([2, -1, 0]) / frame.std(ddof=0).to_numpy()
    np.testing.assert_allclose(found, slopes * (frame.to_numpy() - typical), atol=2e-4)
    ranked = drivers(found, features)
    assert ranked[["column_name", "direction"]].values.tolist() == [
        ["up", "higher"],
        ["down", "lower"],
        ["noise", "none"],
    ]


def test_main_reasons_are_the_largest_positive_effects_with_the_rows_values():
    typed = pd.DataFrame({"Pay": [1500.0, np.nan], "Team": pd.Categorical(["Sales", "IT"])})
    reasons = main_reasons(np.array([[0.2, 0.7], [0.4, -0.9]]), typed)
    assert reasons.values.tolist() == [
        [0, 1, "Team", "Sales", 0.7],
        [0, 2, "Pay", "1500", 0.2],
        [1, 1, "Pay", "(blank)", 0.4],
    ]


def test_the_encoder_learns_from_its_training_rows_only():
    frame = pd.DataFrame(
        {
            "pay": [1, 2, 3, np.nan, 2, 2, 900, np.nan],
            "team": pd.Categorical(list("aaabbbcb")),
            "sparse": [1, *[np.nan] * 5, 2, 3],
        }
    )
    features = FeatureTable.of(frame)
    x = Design(Encoder(features, np.arange(6)), features.values[[0, 6, 7]])
    np.testing.assert_allclose(x.standard, [[-np.sqrt(3), 1, 0], [5, 0, 0], [0, 0, 1]], rtol=1e-6)
    assert x.unit[:, 0].tolist() == pytest.approx([0, 1, 0.5])
