"""node2vec on the last snapshot, at its default p = q = 1.

Skip-gram with k negative samples over walks with window T factorises `log(vol / (k T) · sum_r P^r D^-1)`, for the
transition matrix P, degrees D and their sum vol. Factorising its positive part directly gives the embedding without
sampling walks, and so without their noise.
"""

import numpy as np

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.snapshots import LinkModel, Ranking, Snapshots

DIMENSIONS = 128
WINDOW = 10
NEGATIVES = 1
MAX_ACTIVE = 800


def embed(adjacency: np.ndarray) -> np.ndarray:
    """One vector per node of a symmetric adjacency matrix with no empty row."""
    degree = adjacency.sum(axis=1)
    step = adjacency / degree[:, None]
    visits = step
    for _ in range(WINDOW - 1):
        visits = step + step @ visits
    values, vectors = np.linalg.eigh(np.log(np.maximum(visits / degree * degree.sum() / (NEGATIVES * WINDOW), 1)))
    kept = pairs.largest(np.abs(values), DIMENSIONS)
    return vectors[:, kept] * np.sqrt(np.abs(values[kept]))


class Node2Vec(LinkModel):
    """A pair scores the cosine of its nodes' vectors. Nodes that were idle in the last snapshot have none."""

    name = "node2vec"

    def predict(self, history: Snapshots, least: int = 0) -> Ranking:
        ends = np.array(pairs.decode(history.linked(len(history) - 1, len(history))))
        active, (source, target) = np.unique(ends, return_inverse=True)
        if len(active) > MAX_ACTIVE:
            raise CannotRun(f"a snapshot has {len(active):,} active nodes; its limit is {MAX_ACTIVE:,}")
        adjacency = np.zeros((len(active), len(active)))
        adjacency[source, target] = adjacency[target, source] = 1
        vectors = embed(adjacency)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
        source, target = pairs.decode(pairs.among(np.arange(len(active)), history.directed))
        cosine = (vectors @ vectors.T)[source, target].round(6)  # rounding noise must not break ties
        return Ranking(pairs.encode(active[source], active[target]), cosine.clip(0, 1))
