"""The backtest forward in time. At each past cut-off the whole procedure runs on what was known by then.

That includes every choice: settings, calibration, blend and winner come from folds of people within that past.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from talent_pipeline.attrition.data.employees import FEWEST_DATED
from talent_pipeline.attrition.data.examples import (
    Steps,
    changing_columns,
    describe,
    draw_examples,
    recent_values,
)
from talent_pipeline.attrition.data.timeline import NOW, Timeline
from talent_pipeline.attrition.scores import best_f1_rule, both_ways
from talent_pipeline.modelling.threads import threads_for
from talent_pipeline.tabular.backtest import Backtest, Lineup, Predictor, Trained, entries
from talent_pipeline.tabular.features import FeatureTable
from talent_pipeline.tabular.folds import make_folds
from talent_pipeline.tabular.recipes import WINNER, Recipe
from talent_pipeline.tabular.roster import Roster

_FOLDS = 3
_LEVELLING_PEOPLE = 2000
_MOST_CUTOFFS = 3
_ENOUGH_LEAVERS = 100  # once so many are tested, no earlier cut-off is added


@dataclass(frozen=True)
class Hazards:
    """All models as they would have been trained in one month."""

    trained: Trained
    recipes: dict[str, Recipe]
    steps: Steps
    trends: list[str]
    examples: pd.DataFrame  # those of the first step, with the winner's `hazard`

    def features(self, roster: Roster, timeline: Timeline, at: np.ndarray, month: int) -> pd.DataFrame:
        return describe(roster, timeline, at, month, recent_values(roster, timeline, at, self.trends))

    def risks(self, values: np.ndarray, months: int) -> dict[str, np.ndarray]:
        def hazards(rows: np.ndarray) -> np.ndarray:
            return np.stack([found[:, 1] for found in entries(self.trained, self.recipes, rows).values()])

        return dict(zip(self.recipes, self.steps.risk(hazards, values, months), strict=True))


@dataclass(frozen=True)
class Forward:
    backtest: Backtest  # its `tested` are entries of the timeline
    tested: pd.DataFrame  # the same: `cutoff` and `has_left`
    window: int  # the months that were tested
    in_time: bool  # False where the history only allowed a test across people
    past: dict[int, Hazards]  # by cut-off
    final: Hazards


def learn(roster: Roster, timeline: Timeline, horizon: int, lineup: Lineup, seed: int) -> Hazards:
    steps, trends = Steps.of(timeline, horizon, bool(roster.having("hire date"))), changing_columns(roster, timeline)
    examples = draw_examples(timeline, horizon, steps, seed)
    at, y = examples["at"].to_numpy(), examples["left"].to_numpy(np.intp)
    known = describe(roster, timeline, at, examples["cutoff"].to_numpy(), recent_values(roster, timeline, at, trends))
    features = FeatureTable.of(known)
    features = replace(features, values=steps.advanced(features.values, examples["ahead"].to_numpy()))
    folds = make_folds(y, timeline.person[at], _FOLDS, seed)
    with threads_for(features.values.size):
        by_fold = [lineup.fit(features, y, folds.train(fold)) for fold in range(_FOLDS)]
        held_out = [lineup.predict(each, features, folds.tune(fold)) for fold, each in enumerate(by_fold)]
        trained = lineup.fit(features, y, folds.train())
        # Stayers and leavers were sampled at different rates, which shifts the log odds by a known amount.
        sampling = np.log(examples.groupby("left")["weight"].first().to_numpy())
        recipes = {name: _shifted(each, sampling) for name, each in lineup.choose(held_out, y, folds.groups).items()}

        # The current staff were all stayers in training, and a model that recognises them rates them too low. Each
        # model is therefore levelled with its twins that never saw them.
        staff = timeline.employed(timeline.now)
        staff = staff[:: max(len(staff) // _LEVELLING_PEOPLE, 1)]
        if len(staff):
            recent = recent_values(roster, timeline, staff, trends)
            values = FeatureTable.of(describe(roster, timeline, staff, timeline.now, recent)).values
            fold = pd.Series(folds.fold).groupby(folds.groups).first().reindex(timeline.person[staff], fill_value=0)
            unseen = [entries(by_fold[one], recipes, values[fold == one]) for one in fold.unique()]
            for name, seen in entries(trained, recipes, values).items():
                level = sum(each[name].sum(axis=0) for each in unseen)
                recipes[name] = _shifted(recipes[name], np.log(level / seen.sum(axis=0)))
        first = examples["ahead"].to_numpy() == 0
        hazard = Predictor(*trained, recipes[WINNER])(features.values[first])[:, 1]
    return Hazards(trained, recipes, steps, trends, examples[first].assign(hazard=hazard))


def forward_backtest(roster: Roster, timeline: Timeline, horizon: int, lineup: Lineup, seed: int) -> Forward:
    window, cutoffs = _test_cutoffs(timeline, horizon)
    tested, found, past = [], [], {}
    for fold, (known, cutoff, employed) in enumerate(_splits(timeline, window, cutoffs)):
        at, left = timeline.outcomes(employed, cutoff, cutoff + window)
        past[cutoff] = model = learn(roster, known, horizon, lineup, seed)
        values = FeatureTable.of(model.features(roster, timeline, employed, cutoff)).values
        with threads_for(values.size):
            risks = model.risks(values, window)
        settled = np.isin(employed, at)
        found.append({name: (both_ways(risk)[settled], _flags(risk)[settled]) for name, risk in risks.items()})
        tested.append(pd.DataFrame({"at": at, "fold": fold, "cutoff": cutoff, "has_left": left}))
    final, rows = learn(roster, timeline, horizon, lineup, seed), pd.concat(tested, ignore_index=True)
    probabilities, decisions = (
        {name: np.concatenate([each[name][part] for each in found]) for name in final.recipes} for part in (0, 1)
    )
    winner = (Predictor(*final.trained, final.recipes[WINNER]),)
    at, folds = rows["at"].to_numpy(), rows["fold"].to_numpy()
    result = Backtest(lineup, final.recipes, at, folds, probabilities, decisions, winner)
    return Forward(result, rows[["cutoff", "has_left"]], window, bool(cutoffs), past, final)


def _shifted(recipe: Recipe, log_odds: np.ndarray) -> Recipe:
    return replace(recipe, pool=replace(recipe.pool, bias=recipe.pool.bias + log_odds))


def _test_cutoffs(timeline: Timeline, horizon: int) -> tuple[int, list[int]]:
    """The months that a test covers, and the cut-offs with enough history before them, oldest first."""
    span, unit = NOW - timeline.first(horizon), timeline.resolution
    for months in (horizon, min(horizon, span // 2)):
        window, cutoffs = max(months // unit, 1) * unit, list[int]()
        end = NOW
        while len(cutoffs) < _MOST_CUTOFFS and timeline.leavers(end, NOW) < _ENOUGH_LEAVERS:
            end = timeline.cutoff(end - window)
            first = timeline.as_known_in(end).first(horizon)
            if end - first < max(window / 3, unit) or timeline.leavers(first, end) < FEWEST_DATED:
                break
            cutoffs.insert(0, end)
        if cutoffs and timeline.leavers(cutoffs[0], NOW):
            return window, cutoffs
    return min(max(horizon // unit, 1) * unit, span), []


def _splits(timeline: Timeline, window: int, cutoffs: list[int]) -> Iterator[tuple[Timeline, int, np.ndarray]]:
    """What may be learnt from, the cut-off, and the entries to test. Without cut-offs, folds of people stand in."""
    for cutoff in cutoffs:
        yield timeline.as_known_in(cutoff), cutoff, timeline.employed(cutoff)
    if not cutoffs:
        cutoff = timeline.cutoff(NOW - window)
        fold = make_folds((timeline.leaves <= NOW).astype(np.intp), timeline.person, _FOLDS, 0).fold
        for held_out in range(_FOLDS):
            employed = timeline.employed(cutoff)
            yield timeline.without(fold == held_out), cutoff, employed[fold[employed] == held_out]


def _flags(risk: np.ndarray) -> np.ndarray:
    return (both_ways(risk) @ best_f1_rule(risk, both_ways(risk))).argmax(axis=1)
