"""One RBF support vector regression per cell, all solved at once. A baseline of Xu et al. (2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from talent_pipeline.forecast.models import Forecaster
from talent_pipeline.forecast.models.windows import LAGS, require_years, roll_forward, windows
from talent_pipeline.forecast.panel import Panel

CELLS_AT_ONCE = 2_048  # stays in the CPU's cache


def solve_svr(
    kernel: np.ndarray, targets: np.ndarray, cost: float, epsilon: float, tolerance: float = 2e-5
) -> tuple[np.ndarray, np.ndarray]:
    """Dual coefficients (samples, cells) and intercepts (cells) for each column of `targets`.

    Minimises b'Kb / 2 - y'b + epsilon |b| subject to sum(b) = 0 and |b| <= cost, by over-relaxed ADMM.
    The cells share K, so the linear step is one small matrix for all. Cells leave the batch as they converge.
    """
    n = len(kernel)
    centring = np.eye(n) - 1 / n
    spectrum = np.linalg.eigvalsh(centring @ kernel @ centring)[1:]
    rho = float(np.exp(np.log(np.maximum(spectrum, 0.05 / cost)).mean()))
    inverse = np.linalg.inv(kernel + rho * np.eye(n))
    inverse -= np.outer(inverse.sum(axis=1), inverse.sum(axis=0)) / inverse.sum()  # keeps sum(b) at zero
    step = 1.6 * rho * inverse
    dual = np.empty(targets.shape)
    for start in range(0, targets.shape[1], CELLS_AT_ONCE):
        cells = np.arange(start, min(start + CELLS_AT_ONCE, targets.shape[1]))
        pull = 1.6 * inverse @ targets[:, cells]
        point = np.zeros_like(pull)
        for _ in range(2_000):
            for _ in range(10):
                feasible = (point - point.clip(-epsilon / rho, epsilon / rho)).clip(-cost, cost)
                change = pull + step @ (2 * feasible - point) - 1.6 * feasible
                point += change
            dual[:, cells] = feasible
            moving = np.abs(change).max(axis=0) * rho > tolerance
            if not moving.any():
                break
            cells, pull, point = cells[moving], pull.compress(moving, 1), point.compress(moving, 1)
    residuals = targets - kernel @ dual
    edges = np.sort(np.vstack([residuals - epsilon, residuals + epsilon]).T, axis=1)
    return dual, edges[:, n - 1 : n + 1].mean(axis=1)  # their median minimises the epsilon-insensitive loss


@dataclass
class Svr(Forecaster):
    """The input is the last `lags` matrices, flattened. Each cell's target is standardised.

    `width` is the kernel's gamma times the mean squared distance between inputs. With `change`, which is not
    in the paper, the target is the change from the year before.
    """

    name = "svr"
    lags: int = LAGS
    cost: float = 10
    width: float = 0.1
    epsilon: float = 0.1
    change: bool = False

    def fit(self, panel: Panel) -> Self:
        require_years(panel, self.lags)
        self.years = panel.flows[:-1]
        distances = self.distances(self.years)
        self.gamma = self.width / (distances.mean() or 1)
        targets = panel.flows[self.lags :] - self.change * panel.flows[self.lags - 1 : -1]
        self.centre, self.scale = targets.mean(axis=0), targets.std(axis=0)
        standard = (targets - self.centre) / np.where(self.scale > 0, self.scale, 1)
        self.dual, self.intercept = solve_svr(np.exp(-self.gamma * distances), standard, self.cost, self.epsilon)
        return self

    def distances(self, years: np.ndarray) -> np.ndarray:
        """Squared distances from each run of `years` to each training run: sums of distances between single years."""
        single = euclidean_distances(years, self.years, squared=True)
        return np.einsum("ijkk->ij", windows(windows(single, self.lags).swapaxes(0, 1), self.lags)).T

    def predict(self, panel: Panel, years: Sequence[int]) -> np.ndarray:
        def following(recent: np.ndarray) -> np.ndarray:
            standard = np.exp(-self.gamma * self.distances(recent)[0]) @ self.dual + self.intercept
            return self.centre + self.scale * standard + self.change * recent[-1]

        return roll_forward(panel, years, self.lags, following)
