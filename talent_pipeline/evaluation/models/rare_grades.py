"""Training when a rare grade is missing from the training rows of a fold."""

import numpy as np

from talent_pipeline.errors import CannotRun


def present_grades(y: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels renumbered over the grades that occur, and the matrix that maps their probabilities onto all grades.

    An absent grade counts as half an example of its nearest present grade, so it is unlikely but never impossible.
    """
    present, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(present) < 2:
        raise CannotRun("the training rows of a fold all have the same grade")
    grades = np.arange(classes)
    spread = np.zeros((len(present), classes))
    spread[np.abs(present[:, None] - grades).argmin(axis=0), grades] = 0.5
    spread[np.arange(len(present)), present] = counts
    return labels, spread / spread.sum(axis=1, keepdims=True)
