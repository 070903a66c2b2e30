"""The gravity ranking of corridors: `outflow[i]^a · inflow[j]^b / distance[i, j]^c`."""

from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.corridors import Geography
from talent_pipeline.links.scores import MIN_LINKS
from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots

FITTED_YEARS = 5
CONTROLS = 20_000


def masses(history: Snapshots) -> tuple[np.ndarray, np.ndarray]:
    """Each region's recent outflow and inflow, plus a little, so that no region is ruled out."""
    flow = history.sums(history.decay(2)[:, 0], history.weight)
    little = 0.1 * history.weight.min(initial=np.inf) if len(flow) else 1
    outflow, inflow = ((np.bincount(end, flow, history.nodes) + little).astype(np.float32) for end in history.ends)
    return outflow, inflow


def attraction(history: Snapshots, geography: Geography, exponents: tuple[float, ...] = (1, 1, 2)) -> np.ndarray:
    """The regions x regions gravity scores, with a zero diagonal."""
    outflow, inflow = masses(history)
    scores = geography.distance[: history.nodes, : history.nodes] ** -exponents[2]
    scores *= outflow[:, None] ** exponents[0]
    scores *= inflow ** exponents[1]
    np.fill_diagonal(scores, 0)
    return scores


class Gravity(LinkModel):
    """The textbook exponents: 1, 1 and 2."""

    name = "gravity"
    exponents: tuple[float, ...] = (1, 1, 2)

    def __init__(self, geography: Geography) -> None:
        self.geography = geography

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        scores = attraction(history, self.geography, self.exponents)[~np.eye(history.nodes, dtype=bool)]
        return Ranking(pairs.among(np.arange(history.nodes), directed=True), scores)


class FittedGravity(Gravity):
    """Exponents from a logistic regression of the corridors that lately opened against a sample that stayed closed."""

    name = "fitted gravity"

    def __init__(self, geography: Geography, quiet: int, seed: int) -> None:
        super().__init__(geography)
        self.quiet, self.seed = quiet, seed

    def fit(self, history: Snapshots) -> Self:
        rows, opened = [np.zeros((0, 3))], [np.zeros(0, bool)]
        for t in range(max(1, len(history) - FITTED_YEARS), len(history)):
            past, links = history.before(t), history.linked(t, t + 1)
            controls = np.random.default_rng([self.seed, t]).integers(max(past.nodes, 1), size=(2, CONTROLS))
            keys = pairs.union(links, pairs.encode(*controls))
            origin, destination = pairs.decode(keys)
            kept = (origin != destination) & (np.maximum(origin, destination) < past.nodes)
            kept &= ~pairs.member(keys, past.linked(t - self.quiet, t))
            origin, destination, (outflow, inflow) = origin[kept], destination[kept], masses(past)
            nearness = 1 / self.geography.distance[origin, destination]
            rows.append(np.log(np.column_stack([outflow[origin], inflow[destination], nearness]), dtype=float))
            opened.append(pairs.member(keys[kept], links))
        logs, labels = np.concatenate(rows), np.concatenate(opened)
        if min(labels.sum(), (~labels).sum()) < MIN_LINKS:
            raise CannotRun(f"it needs {MIN_LINKS} corridors that opened, and as many that did not, to learn from")
        slopes = LogisticRegression(solver="newton-cholesky").fit(logs - logs.mean(axis=0), labels).coef_[0]
        self.exponents = tuple((slopes / max(np.abs(slopes).max(), 1e-9)).tolist())  # only their ratios rank
        return self
