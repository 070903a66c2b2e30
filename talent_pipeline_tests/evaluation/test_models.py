import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from talent_pipeline.errors import CannotRun
from talent_pipeline.evaluation.models.dbn import DBN
from talent_pipeline.evaluation.models.networks import paper_models, sized_for
from talent_pipeline.evaluation.models.ordinal import OrdinalRegression, fit_cumulative_logit, grade_probabilities
from talent_pipeline.evaluation.models.rare_grades import present_grades
from talent_pipeline.evaluation.models.svm import SwarmSVM, one_against_rest
from talent_pipeline.tabular.encoding import Design, Encoder
from talent_pipeline.tabular.features import FeatureTable
from talent_pipeline_tests.contract import assert_keeps_the_contract

MODELS = {model.name: model for model in (OrdinalRegression(), SwarmSVM(), *paper_models((16, 10), 0))}


@pytest.fixture(scope="module")
def split():
    """Grades 0, 1 and 3 of five follow the sum of two columns."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))
    y = np.array([0, 1, 3])[np.digitize(table["a"] + table["b"], [-0.7, 0.7])]
    features = FeatureTable.of(table)
    encoder = Encoder(features, np.arange(250))
    return Design(encoder, features.values[:250], y[:250], 5), y[:250], Design(encoder, features.values[250:]), y[250:]


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_a_rule_although_grades_are_absent(name, split):
    x, _, test, truth = split
    model = MODELS[name]
    assert_keeps_the_contract(model, x, [0])
    probabilities = model.predict(test, range(len(model.candidates)))
    assert probabilities.shape == (len(model.candidates), 150, 5)
    np.testing.assert_allclose(probabilities.sum(2), 1, atol=1e-5)
    assert (probabilities.argmax(2) == truth).mean(1).min() > 0.85  # the commonest grade gets under 0.45


def test_batched_runs_differ_from_each_other_and_repeat_under_one_seed(split):
    x, y, test, _ = split
    first, again = (DBN(epochs=3).fit(x.unit, y, 5, seed=3, runs=3).probabilities(test.unit) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first[0] - first[1]).max() > 1e-3


def test_a_network_recovers_from_pretraining_that_shrinks_its_weights():
    # Columns that vary less than a coin lead an RBM to weights near zero.
    inputs = np.random.default_rng(0).normal(0.5, 0.15, (300, 4))
    y = np.digitize(inputs.sum(1), [1.7, 1.9, 2.1, 2.3])
    runs = sized_for(DBN(pretrain_epochs=20), 300).fit(inputs, y, 5, 0, runs=10).probabilities(inputs)
    assert (runs.argmax(2) == y).mean(1).min() > 0.7


def test_with_two_grades_ordinal_regression_is_logistic_regression():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 3))
    y = (x @ [1, -2, 0] + random.logistic(size=200) > 0.5).astype(int)
    weights, cuts = fit_cumulative_logit(x, y, penalty=2.0)
    reference = LogisticRegression(C=0.5, tol=1e-8).fit(x, y)
    np.testing.assert_allclose(grade_probabilities(x @ weights, cuts), reference.predict_proba(x), atol=1e-3)


def test_ordinal_regression_recovers_the_weights_and_cuts_that_made_the_data():
    random = np.random.default_rng(1)
    x = random.normal(size=(20_000, 2))
    weights, cuts = fit_cumulative_logit(
        x, np.digitize(x @ [1.5, -0.5] + random.logistic(size=len(x)), [-2, 0, 0.5, 3])
    )
    np.testing.assert_allclose(np.r_[weights, cuts], [1.5, -0.5, -2, 0, 0.5, 3], atol=0.07)


def test_margins_equal_scikit_learn_s_one_against_rest(split):
    x, y, test, _ = split
    labels = np.unique(y, return_inverse=True)[1]
    duals, intercepts = one_against_rest(rbf_kernel(x.standard, gamma=0.3), labels, 3, cost=5)
    reference = OneVsRestClassifier(SVC(C=5, gamma=0.3)).fit(x.standard, labels).decision_function(test.standard)
    np.testing.assert_allclose(
        rbf_kernel(test.standard, x.standard, gamma=0.3) @ duals + intercepts, reference, atol=0.05
    )


def test_an_absent_grade_counts_as_half_an_example_of_its_neighbour():
    labels, spread = present_grades(np.array([1, 1, 2]), 4)
    assert labels.tolist() == [0, 0, 1]
    np.testing.assert_allclose(spread, [[0.2, 0.8, 0, 0], [0, 0, 2 / 3, 1 / 3]])
    with pytest.raises(CannotRun, match="same grade"):
        present_grades(np.array([1, 1]), 4)
