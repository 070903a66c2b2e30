"""Scores for ordered grades, and the rule that turns probabilities into a grade. Grades count from 0."""

import numpy as np
from sklearn import metrics


def paper_scores(y: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """`recall` is a mean over the given grades, and `mse` is against one-hot targets."""
    return {
        "accuracy": np.mean(y == predicted),
        "recall": metrics.recall_score(y, predicted, labels=np.unique(y), average="macro"),
        "mse": np.mean(np.square(probabilities - np.eye(probabilities.shape[1])[y])),
    }


def grade_scores(y: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    grades = np.arange(probabilities.shape[1])
    return paper_scores(y, predicted, probabilities) | {
        "macro_f1": metrics.f1_score(y, predicted, labels=np.unique(y), average="macro"),
        "kappa": metrics.cohen_kappa_score(y, predicted, labels=grades, weights="quadratic"),
    }


def ranked_probability_score(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's squared error in the cumulative probabilities, so that a far miss costs more than a near one."""
    return np.square(probabilities.cumsum(axis=1) - (np.arange(probabilities.shape[1]) >= y[:, None])).sum(axis=1)


def expected_grade(probabilities: np.ndarray) -> np.ndarray:
    """The mean place on the scale, the lowest grade being 1."""
    return probabilities @ np.arange(1, probabilities.shape[1] + 1)


def grade_rule(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The `Recipe.worth` that maximises expected accuracy plus expected quadratic kappa on rows like these.

    The likeliest grade alone crowds people into the middle of the scale. Kappa is `1 - E / D`, with E the mean
    squared miss and D the one by chance, so one row's grade g adds `p(g) - (e(g) - d(g) E / D) / D` to the sum.
    E and D depend on the grades chosen, and settle in a few rounds. The probabilities are calibrated, so they stand
    in for `y`, with less noise.
    """
    places = np.arange(probabilities.shape[1])
    steps = np.square(places[:, None] - places)
    by_chance, misses = probabilities.mean(axis=0) @ steps, probabilities @ steps
    grades = probabilities.argmax(axis=1)
    for _ in range(8):
        chance = by_chance[grades].mean() + 1e-12
        missed = misses[np.arange(len(grades)), grades].mean()
        worth = np.eye(len(steps)) - (steps - by_chance * missed / chance) / chance
        grades = (probabilities @ worth).argmax(axis=1)
    return worth


def selection_loss(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's part in `(1 - accuracy) + (1 - kappa)`, plus its steadier ranked probability score."""
    grades = (probabilities @ grade_rule(y, probabilities)).argmax(axis=1)
    by_chance = y.var() + grades.var() + (y.mean() - grades.mean()) ** 2
    return (grades != y) + np.square(grades - y) / (by_chance or 1) + ranked_probability_score(y, probabilities)
