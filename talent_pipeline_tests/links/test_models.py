import numpy as np
import pandas as pd
import pytest

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs, tables
from talent_pipeline.links.backtest import TOO_FEW, Split
from talent_pipeline.links.contacts import Contacts
from talent_pipeline.links.models import closure, contact_models
from talent_pipeline.links.models.baselines import DecayedCount, EdgeBank, LastSnapshot
from talent_pipeline.links.models.boosted.contact_features import ContactFeatures, rhythm
from talent_pipeline.links.models.node2vec import Node2Vec, embed
from talent_pipeline.links.results import fit_winner, predict_contacts, score_table
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import from_events
from talent_pipeline_tests.contract import assert_keeps_the_contract

QUICK = LinksSettings(max_epochs=2, window=3)
NAMES = [model.name for model in contact_models(QUICK, 0)]


def compete(split, models, top):
    trials = {model.name: split.trial(model) for model in models}
    winner, found = fit_winner(split, trials, top, "links")
    return score_table(trials, winner, tables.LINK_SCORES.names), found


def results_of(frame, settings):
    found = predict_contacts(Contacts(frame, None, {}), settings, 0).tables
    return found[tables.LINK_SCORES], found[tables.LINK_PREDICTIONS]


@pytest.mark.parametrize("name", NAMES)
def test_every_model_keeps_the_contract(random_events, name):
    assert_keeps_the_contract(
        contact_models(QUICK, 0)[NAMES.index(name)], from_events(random_events(0), 24, 1, False)[0], 0
    )


def rankings(name, snapshots):
    """What the backtest gets from a model for each snapshot."""
    model = contact_models(QUICK, 0)[NAMES.index(name)]
    rank, found = model.predict, {}
    model.predict = lambda history, least: found.setdefault(len(history), rank(history, least))
    assert Split(snapshots, range(12, 16), range(16, 24)).trial(model).ran
    return found


@pytest.mark.parametrize("name", NAMES)
def test_later_snapshots_change_no_earlier_prediction(random_events, name):
    events = random_events(0, events=500)
    other = random_events(1, nodes=20).query("snapshot >= 18").assign(source=lambda e: -1 - e["source"])
    altered = pd.concat([events.query("snapshot < 18"), other])
    before, after = (rankings(name, from_events(each, 24, 21_600, False)[0]) for each in (events, altered))
    for t in range(12, 19):
        np.testing.assert_array_equal(before[t].keys, after[t].keys)
        np.testing.assert_array_equal(before[t].scores, after[t].scores)
        assert (np.diff(before[t].keys) > 0).all()
        assert ((before[t].scores >= 0) & (before[t].scores <= 1 + 1e-6)).all()
    assert not np.array_equal(before[20].scores, after[20].scores)


def test_baselines_worked_by_hand(network):
    history = network(["ab", "ab bc", "ac"])
    assert LastSnapshot().predict(history).keys.tolist() == [2]  # a = 0, c = 2
    assert len(EdgeBank().predict(history).keys) == 3
    last = np.mean([1 / (1 + r + r * r) for r in (0.5, 0.5 ** (1 / 8), 0.5 ** (1 / 64))])
    assert DecayedCount().predict(history).scores[:2] == pytest.approx([1 - last, last])


def test_node2vec_factorises_the_walks_it_stands_for():
    adjacency = np.zeros((8, 8))
    for i, j in [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (5, 7), (6, 7)]:
        adjacency[i, j] = adjacency[j, i] = 1
    rng, degree = np.random.default_rng(0), adjacency.sum(axis=1)
    start = at = rng.choice(8, 100_000, p=degree / degree.sum())
    together = np.zeros((8, 8))
    for _ in range(10):
        at = (rng.random(len(at))[:, None] > (adjacency.cumsum(axis=1) / degree[:, None])[at]).sum(axis=1)
        np.add.at(together, (start, at), 1)
    information = np.log(np.maximum(together * together.sum() / np.outer(together.sum(1), together.sum(0)), 1))
    gram = embed(adjacency) @ embed(adjacency).T
    np.testing.assert_allclose(gram @ gram, information @ information.T, atol=0.06)


def test_node2vec_scores_only_within_components(network):
    assert Node2Vec().predict(network(["ab cd"])).scores.tolist() == [1, 0, 0, 0, 0, 1]


def test_closure_worked_by_hand(network):
    history = network(["ab ac bd cd"])  # a and d share b and c, each of strength 2
    shared, cosine = closure.Closure(history, np.ones(4), 0).of(np.array([0, 0]), np.array([3, 1]))
    assert (*shared, *cosine) == pytest.approx([2 / np.sqrt(2), 0, 1, 0])


def test_a_hub_cannot_make_closure_quadratic():
    star = pd.DataFrame({"source": 0, "target": np.arange(1, 5000), "snapshot": 0, "within": 1.0, "weight": 1.0})
    history = from_events(star, 1, 1, False)[0]
    assert 0 < closure.Closure(history, np.ones(4999), 0).paths.nnz <= closure.MAX_PATHS


def test_rhythm_looks_at_the_same_time_on_earlier_days(network):
    weights = rhythm(network(["ab"] * 9, seconds=6 * 3600), 86_400)
    assert weights == pytest.approx(np.array([0, 0.81, 0, 0, 0, 0.9, 0, 0, 0]) / 1.71)


def test_features_worked_by_hand(network):
    table = ContactFeatures(network(["ab", "bc", "ba ba"], directed=True)).table(
        pairs.encode(np.array([0, 1, 0]), np.array([1, 0, 2]))
    )
    assert table["idle-"][:2].tolist() == [2, 0]
    assert table["contacts_last+"] == pytest.approx([0, 2, 0])
    assert table["reverse_1+"] == pytest.approx([4 / 7, 1 / 7, 0])
    assert table["one_activity_1"] == pytest.approx([5 / 7, 1, 5 / 7])


def test_the_boosted_model_learns_a_daily_rota_that_the_baselines_miss():
    rows = [(f"p{h % 6}{k}", f"q{h % 6}{k}", h * 14_400) for h in range(60) for k in range(3)]
    scores, found = results_of(pd.DataFrame(rows, columns=["source", "target", "time"]), LinksSettings(network_work=0))
    scores = scores.set_index("model")
    assert scores.index[scores["published"]].tolist() == ["boosted"]
    assert scores.loc["boosted", "average_precision"] > 0.95 > 0.2 > scores.loc["decayed count", "average_precision"]
    assert sorted(found["source"][:3]) == ["p00", "p01", "p02"]
    assert len(found) == 36 * 35 // 2


def test_the_winner_is_chosen_before_the_test_period(network):
    steady, alternating = ["ab cd ef gh"] * 12, ["ac eg bd fh", "ad bc eh fg"] * 6
    split = Split(network(["ac ad bc bd eg eh fg fh", *steady, *alternating]), range(3, 13), range(13, 25))
    scores = compete(split, [EdgeBank(), LastSnapshot()], top=5)[0].set_index("model")
    assert scores["published"].idxmax() == "last snapshot"
    assert scores["average_precision"].idxmax() == "EdgeBank"


def test_the_selection_period_reaches_back_past_a_quiet_spell(network):
    split = Split.of(network(["ab"] * 8 + [""] * 4 + ["ab"] * 4))
    assert (split.selection, split.test) == (range(6, 12), range(12, 16))


def test_the_test_period_reaches_back_where_stragglers_stretch_the_time_axis(network):
    assert Split.of(network(["ab cd"] * 50 + [""] * 49 + ["ab"])).test == range(47, 100)


def test_an_almost_empty_test_period_is_not_scored(network, caplog):
    scores, found = compete(
        Split(network(["ab cd ef gh"] * 30 + [""] * 9 + ["ab"]), range(20, 30), range(30, 40)), [DecayedCount()], top=3
    )
    assert scores["status"].tolist() == [TOO_FEW]
    assert scores[["average_precision", "auc", "error_rate"]].isna().all(axis=None)
    assert "almost no links" in caplog.text
    assert found[["source", "target"]].to_numpy().tolist() == [[0, 1], [2, 3], [4, 5]]


def test_a_model_that_cannot_run_says_so_under_its_own_name(network):
    class Broken(EdgeBank):
        def fit(self, history):
            raise CannotRun("it is too large")

    scores = compete(Split.of(network(["ab cd ef"] * 60)), [LastSnapshot(), Broken()], top=1)[0]
    assert scores[["status", "published"]].to_numpy().tolist() == [
        ["ok", True],
        ["it is too large", False],
    ]


@pytest.mark.parametrize("seed", range(8))
def test_any_tiny_network_gets_ranked_probabilities_for_all_its_pairs(seed):
    rng, directed = np.random.default_rng(seed), seed % 2 == 1
    source, size = rng.integers(5, size=seed + 2), seed + 2
    contacts = pd.DataFrame(
        {"source": source, "target": source + rng.integers(1, 3, size), "time": rng.permutation(2 * size)[:size]}
    )
    _, found = results_of(contacts, QUICK.model_copy(update={"directed": directed}))
    ids = np.unique(contacts[["source", "target"]])
    assert len(found.drop_duplicates(["source", "target"])) == len(found) == pairs.count(len(ids), directed)
    assert found["probability"].is_monotonic_decreasing
    assert found["probability"].between(0, 1, inclusive="neither").all()
