"""Each person's likeliest new partners, and how often such lists came true."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from talent_pipeline.errors import CannotRun
from talent_pipeline.links import pairs
from talent_pipeline.links.backtest import Split
from talent_pipeline.links.models.partners import BoostedPartners, MostActive, SharedPartners
from talent_pipeline.links.scores import MIN_LINKS
from talent_pipeline.links.snapshots import LinkModel, Snapshots
from talent_pipeline.links.tables import LINK_PARTNER_SCORES
from talent_pipeline.modelling.selection import choose
from talent_pipeline.modelling.trials import attempt

HORIZONS = 8  # in the span of the contacts
FAVOURED = {"boosted": 2.0}  # it alone gives probabilities, and gains from the data that the selection holds back


class PartnerBacktest(NamedTuple):
    misses: np.ndarray  # per person in the selection horizons: the listed partners whom they did not meet
    scores: dict[str, object]
    lists: pd.DataFrame  # for the horizon after the last snapshot


def partner_lists(model: LinkModel, history: Snapshots, top: int) -> pd.DataFrame:
    """Fits the model. Per person, the `top` best: key, person, rank, partner and probability."""
    keys, scores = model.fit(history).predict(history, 0)
    person, partner = pairs.decode(keys)
    if not history.directed:
        keys, scores = np.tile(keys, 2), np.tile(scores, 2)
        person, partner = np.r_[person, partner], np.r_[partner, person]
    rank, chance = pairs.ranks(person, scores), scores if isinstance(model, BoostedPartners) else np.nan
    lists = pd.DataFrame({"key": keys, "person": person, "rank": rank, "partner": partner, "probability": chance})
    return lists[rank <= top]


def backtest(model: LinkModel, split: Split, ahead: int, top: int) -> PartnerBacktest:
    """Two horizons from the start of the test period are scored, and up to two before it choose the model."""
    snapshots, start = split.snapshots, split.test.start
    if start <= ahead or start + 2 * ahead > len(snapshots):
        raise CannotRun("there are too few snapshots to test on")

    def outcomes(t: int) -> pd.DataFrame:
        lists = partner_lists(model, snapshots.before(t), top)
        return lists.assign(t=t, met=lists["key"].isin(snapshots.linked(t, t + ahead)))

    def meeting_someone_new(t: int) -> int:
        history, links = snapshots.before(t), snapshots.linked(t, t + ahead)
        source, target = pairs.decode(links[~pairs.member(links, history.pairs)])
        return int((np.unique(source if history.directed else np.r_[source, target]) < history.nodes).sum())

    selection = pd.concat(outcomes(t) for t in (start - 2 * ahead, start - ahead) if t > 0)
    test = pd.concat(map(outcomes, (start, start + ahead)))
    people = sum(map(meeting_someone_new, (start, start + ahead)))
    scores: dict[str, object] = {"people": round(people / 2), "selection_met_share": selection["met"].mean()}
    if people < MIN_LINKS:
        scores["status"] = f"not scored: fewer than {MIN_LINKS} people met someone new"
    else:
        scores["hit_share"] = test.groupby(["t", "person"])["met"].any().sum() / people
        scores |= {"met_share": test["met"].mean(), "expected_share": test["probability"].mean()}
    misses = np.bincount(selection["person"], ~selection["met"], 1)
    return PartnerBacktest(misses, scores, partner_lists(model, snapshots, top))


def predict_partners(split: Split, top: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lists, with node numbers, and the scores."""
    snapshots, ahead = split.snapshots, max(len(split.snapshots) // HORIZONS, 1)
    models = (MostActive(), SharedPartners(), BoostedPartners(seed, ahead))
    trials = {model.name: attempt(model.name, partial(backtest, model, split, ahead, top)) for model in models}
    ran = {name: trial.result for name, trial in trials.items() if trial.result}
    winner = choose({name: each.misses for name, each in ran.items()}, FAVOURED) if ran else MostActive.name
    lists = ran[winner].lists if ran else partner_lists(MostActive(), snapshots, top)
    rows = [
        {"model": name, "published": name == winner, "status": trial.status, **(ran[name].scores if trial.ran else {})}
        for name, trial in trials.items()
    ]
    scores, days = pd.DataFrame(rows, columns=LINK_PARTNER_SCORES.names), ahead * snapshots.seconds / 86_400
    return lists.drop(columns="key").assign(horizon_days=days), scores.assign(horizon_days=days)
