from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from talent_pipeline.evaluation.review import review_list
from talent_pipeline.evaluation.scores import grade_rule, grade_scores, ranked_probability_score, selection_loss


def decided(y, tuning, new):
    return (new @ grade_rule(y, tuning)).argmax(axis=1)


@pytest.mark.parametrize("seed", range(10))
def test_scores_equal_scikit_learn_s(seed):
    random = np.random.default_rng(seed)
    classes = random.integers(2, 8)
    y = np.r_[np.arange(classes), random.integers(classes, size=40)]
    probabilities = random.dirichlet(np.ones(classes), len(y))
    predicted = np.clip(y + random.integers(-2, 1, len(y)), 0, None)
    assert grade_scores(y, predicted, probabilities) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted),
            "macro_f1": metrics.f1_score(y, predicted, average="macro"),
            "kappa": metrics.cohen_kappa_score(y, predicted, weights="quadratic"),
            "recall": metrics.recall_score(y, predicted, average="macro"),
            "mse": metrics.mean_squared_error(np.eye(classes)[y], probabilities),
        }
    )


def test_a_far_miss_costs_more_than_a_near_one():
    probabilities = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]])
    assert ranked_probability_score(np.array([0, 0]), probabilities).tolist() == [0.25, 0.5]


@pytest.mark.parametrize("seed", range(5))
def test_the_selection_loss_averages_to_the_scores_it_stands_for(seed):
    random = np.random.default_rng(seed)
    y, probabilities = random.integers(4, size=60), random.dirichlet(np.ones(4), 60)
    grades = decided(y, probabilities, probabilities)
    merit = metrics.accuracy_score(y, grades) + metrics.cohen_kappa_score(y, grades, weights="quadratic")
    loss = selection_loss(y, probabilities) - ranked_probability_score(y, probabilities)
    assert loss.mean() == pytest.approx(2 - merit)


def test_the_grade_rule_equals_a_search_over_all_assignments():
    counts = np.array([[9, 10, 1], [4, 12, 4], [0, 11, 9], [0, 4, 16], [14, 6, 0]])  # five kinds of people, by grade
    kind, y = (index.ravel().repeat(counts.ravel()) for index in np.indices(counts.shape))
    probabilities = counts / 20

    def merit(assignment):
        grades = np.array(assignment)[kind]
        return np.mean(grades == y) + metrics.cohen_kappa_score(y, grades, weights="quadratic")

    best = max(product(range(3), repeat=5), key=merit)
    assert tuple(decided(y, probabilities[kind], probabilities)) == best != tuple(probabilities.argmax(1))


@pytest.mark.parametrize("seed", range(10))
def test_without_information_the_rule_gives_the_commonest_grade_and_with_certainty_the_true_one(seed):
    random = np.random.default_rng(seed)
    shares = np.tile(random.dirichlet(np.ones(5)), (30, 1))
    y = random.integers(5, size=30)
    assert (decided(y, shares, shares) == shares[0].argmax()).all()
    assert (decided(y, np.eye(5)[y], np.eye(5)[y]) == y).all()


def test_review_list_worked_by_hand():
    cases = [
        (2, [0.92, 0.05, 0.03]),  # doubted, 0.97 below
        (0, [0.01, 0.01, 0.98]),  # doubted, 0.99 above
        (1, [0.47, 0.05, 0.48]),  # unlikely, but on no one side: a close call
        (-1, [0.0, 0.54, 0.46]),  # ungraded and close
        (-1, [0.99, 0.01, 0.0]),
        (2, [0.02, 0.9, 0.08]),  # 0.92 below, but this grade is rare anyway: 2 of 15
        *[(1, [0.1, 0.8, 0.1])] * 11,
    ]
    given, probabilities = map(np.array, zip(*cases, strict=True))
    listed = review_list(given, probabilities.argmax(1), probabilities, np.zeros(len(given)))
    assert listed[["kind", "rank", "position", "other"]].values.tolist() == [
        ["doubted", 1, 1, 0],
        ["doubted", 2, 0, 2],
        ["close call", 1, 2, 0],
        ["close call", 2, 3, 2],
    ]
    assert listed["strength"].tolist() == pytest.approx([0.99, 0.97, 0.99, 0.92])
