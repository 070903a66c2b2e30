import numpy as np
import pandas as pd
import pytest

from talent_pipeline.links import pairs
from talent_pipeline.links.backtest import Split
from talent_pipeline.links.models import partners
from talent_pipeline.links.models.partners import ActivePartners, MostActive, SharedPartners
from talent_pipeline.links.partners import backtest, partner_lists, predict_partners
from talent_pipeline.links.snapshots import from_events
from talent_pipeline_tests.contract import assert_keeps_the_contract


@pytest.fixture(scope="module")
def teams():
    """Eight teams of twelve, whose members meet each other at random and nobody else."""
    random = np.random.default_rng(0)
    source = random.integers(96, size=700)
    target = source // 12 * 12 + (source + random.integers(1, 12, 700)) % 12
    events = pd.DataFrame({"source": source, "target": target, "snapshot": random.integers(16, size=700)})
    return from_events(events.assign(within=1.0, weight=1.0), 16, 86_400, False)


def test_ranks_within_groups():
    assert pairs.ranks(np.array([1, 0, 1, 1, 0]), np.array([0.2, 0.1, 0.9, 0.2, 0.3])).tolist() == [2, 2, 1, 3, 1]


@pytest.mark.parametrize(("directed", "listed"), [(False, {"ac", "ca"}), (True, {"ac", "ca", "ba", "cb"})])
def test_lists_hold_only_people_never_met(network, directed, listed):
    lists = partner_lists(SharedPartners(), network(["ab bc"], directed), top=5)
    assert {"abc"[row.person] + "abc"[row.partner] for row in lists.itertuples()} == listed


def test_scores_worked_by_hand(network, monkeypatch):
    monkeypatch.setattr("talent_pipeline.links.partners.MIN_LINKS", 1)
    # a and c share b, and meet as listed. Then a, whose list holds d, meets the newcomer e instead.
    split = Split(network(["ab bc cd", "ab", "ac", "ae"]), range(0), range(2, 4))
    scores = backtest(SharedPartners(), split, ahead=1, top=1)
    assert (scores["hit_share"], scores["met_share"]) == pytest.approx((2 / 3, 2 / 7))


def test_new_partners_are_found_in_ones_own_team(teams, monkeypatch):
    monkeypatch.setattr(partners, "ALL_PAIRS", 0)
    snapshots, ids = teams
    lists, scores = predict_partners(Split.of(snapshots), top=2)
    scores = scores.set_index("model")
    assert scores["met_share"]["shared partners"] > 3 * scores["met_share"]["most active"]
    first = lists.query("rank == 1")
    assert len(first) == 96 and set(lists["horizon_days"]) == {2}
    assert (ids[first["person"]] // 12 == ids[first["partner"]] // 12).mean() > 0.9


@pytest.mark.parametrize("model", [MostActive(), SharedPartners(), ActivePartners()], ids=lambda m: m.name)
def test_every_model_keeps_the_contract(teams, model):
    assert_keeps_the_contract(model, teams[0].before(6), 0)
