import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from talent_pipeline.links import pairs
from talent_pipeline.links.backtest import Split
from talent_pipeline.links.calibration import Calibration, bands
from talent_pipeline.links.models.baselines import DecayedCount, EdgeBank, LastSnapshot
from talent_pipeline.links.models.node2vec import Node2Vec
from talent_pipeline.links.scores import Pool, Tally
from talent_pipeline.links.snapshots import from_events


def pool(scores, linked):
    return Pool([Tally.of(np.asarray(scores), np.asarray(linked), sum(linked), len(scores))])


def test_scores_worked_by_hand():
    # Ten pairs, three links: one at 0.9, one tied with a non-link at 0.6, one among the seven unranked pairs.
    tally = Tally.of(np.array([0.9, 0.6, 0.6]), np.array([True, True, False]), links=3, pairs=10)
    assert Pool([tally]).scores() == pytest.approx(
        {"average_precision": (1 + 2 / 3 + 3 / 10) / 3, "auc": (7 + 6.5 + 3) / 21, "error_rate": 2 / 3}
    )


@pytest.mark.parametrize("model", [LastSnapshot(), EdgeBank(), DecayedCount(), Node2Vec()], ids=lambda m: m.name)
@pytest.mark.parametrize(("directed", "quiet"), [(False, 0), (True, 0), (True, 2)])
def test_the_backtest_matches_scikit_learn_over_all_pairs_with_ties(random_events, model, directed, quiet):
    events = random_events(1, nodes=30, events=900)
    events.loc[events["snapshot"] >= 20, "target"] += 30 * (events["target"] > 20)  # nodes that first appear late
    snapshots, ids = from_events(events, 24, 1, directed)
    cube = np.zeros((24, len(ids), len(ids)), bool)
    number = {node: k for k, node in enumerate(ids)}
    cube[events["snapshot"], events["source"].map(number), events["target"].map(number)] = True
    cube |= False if directed else cube.transpose(0, 2, 1)
    universe = ~np.eye(len(ids), dtype=bool) if directed else np.triu(np.ones_like(cube[0]), 1)
    columns = []
    for t in range(16, 24):
        keys, scores = model.predict(snapshots.before(t))
        dense = np.zeros(universe.shape, np.float32)
        dense[pairs.decode(keys)] = scores
        kept = universe & ~cube[t - quiet : t].any(axis=0)
        columns.append((cube[t][kept], dense[kept], ~cube[:t].any(axis=0)[kept]))
    truth, score, new = map(np.concatenate, zip(*columns, strict=True))

    result = Split(snapshots, range(12, 16), range(16, 24), quiet).backtest(model)
    assert result.scores["average_precision"] == pytest.approx(average_precision_score(truth, score))
    assert result.scores["auc"] == pytest.approx(roc_auc_score(truth, score))
    assert result.scores["error_rate"] == pytest.approx(((score >= 0.5) != truth).sum() / truth.sum())
    assert result.scores["average_precision_new"] == pytest.approx(average_precision_score(truth[new], score[new]))
    assert result.by_snapshot[0]["auc"] == pytest.approx(roc_auc_score(*columns[0][:2]))


def test_calibration_recovers_known_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, 50, 100_000)
    calibration = Calibration.fit(pool(scores, rng.random(len(scores)) < (scores / 50) ** 2))
    assert calibration.apply(np.array([20, 30, 45])) == pytest.approx([0.16, 0.36, 0.81], abs=0.02)


def test_bands_worked_by_hand():
    found = bands(pool([0, 0, 0.45, 0.55, 0.9], [False, False, True, False, True]), Calibration())
    np.testing.assert_allclose(found, [[0, 2, 0, 0, 0], [0.4, 2, 1, 0.5, 0.5], [0.8, 1, 1, 0.9, 1]], atol=1e-6)
