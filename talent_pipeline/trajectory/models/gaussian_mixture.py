"""Shi and Zhang's second baseline: a Gaussian mixture per user, which regresses the next point on the current."""

from typing import Self

import numpy as np
from scipy.special import softmax

from talent_pipeline.errors import CannotRun
from talent_pipeline.trajectory.prediction import Prediction, TrajectoryModel
from talent_pipeline.trajectory.sphere import from_plane, to_plane
from talent_pipeline.trajectory.tracks import STEPS, Tracks, in_batches

COMPONENTS = 3
PAIRS_PER_COMPONENT = 5
ROUNDS = 10
RIDGE_KM2 = 0.01


class GaussianMixture(TrajectoryModel):
    """Fitted to (current, next) pairs, in km around the user's first point. It answers E[next | current], iterated.

    EM runs for many users at once. It starts from equal parts of the user's pairs, in order of distance from that
    first point. Users with few pairs get fewer components.
    """

    name = "gaussian_mixture"

    def fit(self, train: Tracks) -> Self:
        moves = np.flatnonzero(train.after > 0)
        if not len(moves):
            raise CannotRun("has no consecutive points to train on")
        self.users, sizes = np.unique(train.user[moves], return_counts=True)
        self.anchor = train.position[train.first[self.users]]
        ends = train.position[np.column_stack([moves, moves + 1])]
        pairs = to_plane(np.repeat(self.anchor, sizes, axis=0)[:, None], ends).view(float)
        self.share = np.empty((len(sizes), COMPONENTS))
        self.mean, self.covariance = np.empty((*self.share.shape, 4)), np.empty((*self.share.shape, 4, 4))
        # Users with about as many pairs are padded to one length, so that EM is a few batched matrix products.
        starts, bucket = np.cumsum(sizes) - sizes, np.ceil(2 * np.log2(sizes))
        for users in (np.flatnonzero(bucket == each) for each in np.unique(bucket)):
            column = np.arange(sizes[users].max())
            padded = pairs[starts[users, None] + np.minimum(column, sizes[users, None] - 1)]
            self.share[users], self.mean[users], self.covariance[users] = _em(padded, column < sizes[users, None])
        return self

    def predict(self, tracks: Tracks, origins: np.ndarray) -> Prediction:
        precision = np.linalg.inv(self.covariance[..., :2, :2])
        slope = self.covariance[..., 2:, :2] @ precision
        prior = np.log(self.share + 1e-300) + np.linalg.slogdet(precision)[1] / 2
        # Per user and component, as columns: quadratic form, mean of current and next, slope.
        table = np.concatenate([precision.reshape(*prior.shape, 4), self.mean, slope.reshape(*prior.shape, 4)], axis=2)
        found = []
        for batch in in_batches(origins, 4096):
            row = np.minimum(np.searchsorted(self.users, tracks.user[batch]), len(self.users) - 1)
            pxx, pxy, _, pyy, x0, y0, x1, y1, sxx, sxy, syx, syy = np.ascontiguousarray(table[row].T)
            here, path = tracks.position[batch], []
            at = to_plane(self.anchor[row], here)
            for _ in range(STEPS):
                dx, dy = at.real - x0, at.imag - y0
                belongs = softmax(prior[row].T - (pxx * dx * dx + 2 * pxy * dx * dy + pyy * dy * dy) / 2, axis=0)
                at = (belongs * (x1 + sxx * dx + sxy * dy)).sum(0) + 1j * (belongs * (y1 + syx * dx + syy * dy)).sum(0)
                path.append(at)
            position = from_plane(self.anchor[row, None], np.column_stack(path))
            found.append(np.where((self.users[row] == tracks.user[batch])[:, None, None], position, here[:, None]))
        return Prediction(np.concatenate(found))


def starting_components(pairs: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The component in which each of (users, pairs, 4) starts."""
    sizes = real.sum(axis=1, keepdims=True)
    km = np.where(real, np.square(pairs).sum(axis=2), np.inf)
    rank = km.argsort(axis=1, kind="stable").argsort(axis=1)
    return rank * np.clip(sizes // PAIRS_PER_COMPONENT, 1, COMPONENTS) // sizes


def _em(pairs: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shares, means and covariances per user and component."""
    belongs = (starting_components(pairs, real)[:, None] == np.arange(COMPONENTS)[:, None]) * real[:, None] * 1.0
    points = np.ascontiguousarray(pairs.mT[:, None])  # (users, 1, 4, pairs)
    for done in range(ROUNDS + 1):
        count = belongs.sum(axis=2)
        share, divisor = count / count.sum(axis=1, keepdims=True), count[..., None] + 1e-15
        mean = belongs @ pairs / divisor
        centred = points - mean[..., None]
        covariance = (centred * belongs[:, :, None]) @ centred.mT / divisor[..., None] + RIDGE_KM2 * np.eye(4)
        if done < ROUNDS:
            whiten = np.linalg.inv(np.linalg.cholesky(covariance))
            prior = np.log(share, out=np.full_like(share, -np.inf), where=share > 0)
            prior += np.log(whiten.diagonal(axis1=2, axis2=3)).sum(axis=2)
            belongs = softmax(prior[..., None] - np.square(whiten @ centred).sum(axis=2) / 2, axis=1) * real[:, None]
    return share, mean, covariance
