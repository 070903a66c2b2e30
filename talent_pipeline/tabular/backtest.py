"""The nested backtest in which models compete.

For each fold, settings, calibration, blend, decision rule and winner are chosen on the other folds alone. The entry
`WINNER` therefore scores the whole procedure, choice included, and is the score of what is published. The models
trained without folds f and g serve both the choice for f and the choice for g, so five folds take 10 + 5 + 1 fits
of each model where a plain nested loop takes 30.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from talent_pipeline.errors import CannotRun
from talent_pipeline.modelling.trials import OK, attempt
from talent_pipeline.tabular.encoding import Design, Encoder, FeatureTable
from talent_pipeline.tabular.folds import TUNING_ROWS, Folds
from talent_pipeline.tabular.models.classifier import Classifier
from talent_pipeline.tabular.recipes import BLEND, WINNER, Recipe, Rules, select

_CHUNK = 8192

Result = TypeVar("Result")
_HeldOut = tuple[np.ndarray, dict[str, np.ndarray]]  # rows, and what each model's candidates predict for them


@dataclass(frozen=True)
class Predictor:
    """Trained models with the recipe that combines them."""

    encoder: Encoder
    fitted: Mapping[str, Classifier]
    recipe: Recipe

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Calibrated probabilities, shaped (rows, classes), for rows of `FeatureTable.values`."""
        result = np.empty((len(values), len(self.recipe.pool.bias)))
        for start in range(0, len(values), _CHUNK):
            x = Design(self.encoder, values[start : start + _CHUNK])
            parts = [self.fitted[name].predict(x, [candidate]) for name, candidate in self.recipe.parts]
            result[start : start + _CHUNK] = self.recipe.pool(np.concatenate(parts))
        return result


@dataclass(frozen=True)
class Backtest:
    """The outcome. `probabilities` and `decisions` have an entry for each model that ran, `BLEND` and `WINNER`."""

    tested: np.ndarray  # the rows that were scored
    probabilities: dict[str, np.ndarray]  # (tested, classes)
    decisions: dict[str, np.ndarray]  # (tested,)
    status: dict[str, str]  # every entry, in order: "ok", or why it did not run
    settings: dict[str, str]  # each entry's setting, as chosen on all the folds
    final: Predictor  # the winner, trained on every labelled row
    by_fold: tuple[Predictor, ...]  # each fold's own winner, which never saw that fold
    fold: np.ndarray  # which of these scores each row; -1 for the final model, which scores rows without a label

    @property
    def winner(self) -> str:
        """The name of the published model."""
        return self.final.recipe.name

    def predictors(self, rows: np.ndarray) -> list[tuple[Predictor, np.ndarray]]:
        """Each predictor with the positions in `rows` that it is to score."""
        pairs = [(p, np.flatnonzero(self.fold[rows] == f)) for f, p in enumerate((self.final, *self.by_fold), -1)]
        return [(predictor, at) for predictor, at in pairs if len(at)]

    def predict(self, features: FeatureTable, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The published probabilities and classes of any rows, each from a model that never saw its label."""
        probabilities = np.empty((len(rows), len(self.final.recipe.pool.bias)))
        decisions = np.empty(len(rows), dtype=np.intp)
        for predictor, at in self.predictors(rows):
            probabilities[at] = predictor(features.values[rows[at]])
            decisions[at] = predictor.recipe.decision(probabilities[at])
        return probabilities, decisions

    def scores(self, score: Callable[[np.ndarray, np.ndarray], Mapping[str, object]]) -> pd.DataFrame:
        """A row for every entry. `score` takes the probabilities and decisions of one that ran."""
        return pd.DataFrame(
            {"model": name, "setting": self.settings.get(name), "published": name == WINNER, "status": status}
            | dict(score(self.probabilities[name], self.decisions[name]) if status == OK else {})
            for name, status in self.status.items()
        )


# Between these small products, BLAS's idle threads spin and starve torch's and LightGBM's: twice the time.
@threadpool_limits.wrap(1, "blas")
def nested_backtest(
    features: FeatureTable, y: np.ndarray, folds: Folds, models: Sequence[Classifier], rules: Rules
) -> Backtest:
    """Backtest `models`, the naive baseline first, on labels from 0 (and -1 for none).

    A model that fails in any fold is reported as failed and takes no part.
    """
    status = {model.name: OK for model in models}
    running = {model.name: model for model in models}

    def each(names: Sequence[str], work: Callable[[str], Result]) -> dict[str, Result]:
        trials = {name: attempt(name, partial(work, name)) for name in names if name in running}
        for name in [name for name, trial in trials.items() if not trial.ran]:
            status[name] = trials[name].status
            del running[name]
        return {name: trial.result for name, trial in trials.items() if trial.result is not None}

    def fit(rows: np.ndarray, names: Sequence[str]) -> tuple[Encoder, dict[str, Classifier]]:
        x = Design(Encoder(features, rows), features.values[rows], y[rows], int(y.max()) + 1)

        def fit_one(name: str) -> Classifier:
            if not len(x.encoder.source) and name != models[0].name:
                raise CannotRun("no column varies among the training rows of a fold")
            return copy(running[name]).fit(x)

        return x.encoder, each(names, fit_one)

    def try_all(encoder: Encoder, fitted: Mapping[str, Classifier], rows: np.ndarray) -> _HeldOut:
        x = Design(encoder, features.values[rows])

        def predict(name: str) -> np.ndarray:
            return np.asarray_chkfinite(fitted[name].predict(x, range(len(fitted[name].candidates))))

        return rows, each(list(fitted) if len(rows) else [], predict)

    def choose(parts: Sequence[_HeldOut]) -> dict[str, Recipe]:
        rows = np.concatenate([rows for rows, _ in parts])
        held_out = {name: np.concatenate([p[name] for _, p in parts if p], axis=1) for name in running}
        return select(held_out, y[rows], folds.groups[rows], rules)

    inner: list[list[_HeldOut]] = [[] for _ in range(folds.count)]
    for one, other in combinations(range(folds.count), 2):
        trained = fit(folds.train(one, other), list(running))
        inner[one].append(try_all(*trained, folds.tune(other)))
        inner[other].append(try_all(*trained, folds.tune(one)))
    outer = [fit(folds.train(fold), list(running)) for fold in range(folds.count)]
    tests = [folds.test(fold) for fold in range(folds.count)]

    latest = [try_all(*trained, rows[: TUNING_ROWS // folds.count]) for trained, rows in zip(outer, tests, strict=True)]
    while True:  # a winner that fails on all the rows drops out like any other model
        chosen = choose(latest)
        needed = [name for name, _ in chosen[WINNER].parts]
        final = Predictor(*fit(folds.train(), needed), chosen[WINNER])
        if len(final.fitted) == len(needed):
            break

    recipes = [choose(parts) for parts in inner]
    probabilities: dict[str, list[np.ndarray]] = {name: [] for name in chosen}
    decisions: dict[str, list[np.ndarray]] = {name: [] for name in chosen}
    for trained, rows, recipe in zip(outer, tests, recipes, strict=True):
        predicted = {
            name: Predictor(*trained, recipe[name])(features.values[rows]) for name in chosen if name != WINNER
        }
        for name in chosen:
            probabilities[name].append(predicted[recipe[name].name])
            decisions[name].append(recipe[name].decision(probabilities[name][-1]))

    settings = {name: model.candidates[chosen[name].parts[0][1]] for name, model in running.items()}
    if len(rules.blend) > 1:
        status[BLEND] = OK if BLEND in chosen else "fewer than two of its models ran"
    if BLEND in chosen:
        settings[BLEND] = " + ".join(name for name, _ in chosen[BLEND].parts)
    return Backtest(
        tested=np.concatenate(tests),
        probabilities={name: np.concatenate(parts) for name, parts in probabilities.items()},
        decisions={name: np.concatenate(parts) for name, parts in decisions.items()},
        status=status | {WINNER: OK},
        settings=settings | {WINNER: chosen[WINNER].name},
        final=final,
        by_fold=tuple(Predictor(*trained, recipe[WINNER]) for trained, recipe in zip(outer, recipes, strict=True)),
        fold=np.where(y >= 0, folds.fold, -1),
    )
