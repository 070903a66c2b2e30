"""From a table of graded and ungraded people to the evaluation tables."""

import logging

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from talent_pipeline.evaluation import tables
from talent_pipeline.evaluation.data.people import read_people
from talent_pipeline.evaluation.models.networks import paper_models
from talent_pipeline.evaluation.models.ordinal import OrdinalRegression
from talent_pipeline.evaluation.models.svm import SwarmSVM
from talent_pipeline.evaluation.review import review_list
from talent_pipeline.evaluation.scores import expected_grade, grade_rule, grade_scores, selection_loss
from talent_pipeline.evaluation.settings import EvaluationSettings
from talent_pipeline.lake.output import Output
from talent_pipeline.modelling import saving
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.backtest import Backtest, nested_backtest
from talent_pipeline.tabular.impact import impact_ratios, uneven
from talent_pipeline.tabular.models.boosted_trees import BoostedTrees
from talent_pipeline.tabular.models.class_shares import ClassShares
from talent_pipeline.tabular.models.classifier import Classifier
from talent_pipeline.tabular.names import listing
from talent_pipeline.tabular.reasons import drivers, effects, main_reasons
from talent_pipeline.tabular.recipes import WINNER, Rules
from talent_pipeline.tabular.staff import Staff

log = logging.getLogger(__name__)

BASELINE = "majority"
RULES = Rules(blend=("ordinal_regression", "boosted_trees", "ihs_dbn"), loss=selection_loss, decide=grade_rule)


def models(settings: EvaluationSettings, seed: int) -> list[Classifier]:
    # Graders follow rules, so the trees see every column, and may give a few rows a leaf.
    parameters: dict[str, object] = {"feature_fraction": 1.0, "lambda_l2": 3.0, "min_data_in_leaf": 5}
    trees = BoostedTrees(seed, ((16, 15), (16, 30), (16, 60)), parameters)
    networks = paper_models(settings.hidden, seed)
    return [ClassShares(seed, BASELINE), SwarmSVM(seed), *networks, OrdinalRegression(seed), trees]


def backtest(staff: Staff, settings: EvaluationSettings, seed: int) -> tuple[Backtest, pd.DataFrame]:
    """The backtest and its table of scores."""
    result = nested_backtest(staff.features, staff.y, staff.folds, models(settings, seed), RULES)
    return result, result.scores(lambda p, grades: grade_scores(staff.y[result.tested], grades, p))


def grade(table: Rows, settings: EvaluationSettings, seed: int) -> Output:
    """Backtest the models, then grade and explain every row with the winner."""
    staff, grades = read_people(table, settings, seed)
    result, scores = backtest(staff, settings, seed)
    rows, count = np.arange(len(staff.y)), len(grades)
    names = pd.array([*grades, None], dtype="str")
    probabilities, predicted = result.predict(staff.features, rows)
    found = effects(result, staff.features, rows, expected_grade)
    reasons = main_reasons(found, staff.typed[list(staff.features.names)], either_way=True)
    phrases = (
        reasons["column_name"] + " = " + reasons["value"] + np.where(reasons["effect"] > 0, " (up); ", " (down); ")
    )

    people = staff.people.assign(
        record=staff.people.groupby("employee_id").cumcount() + 1,
        predicted_grade=names[predicted],
        likeliest_grade=names[probabilities.argmax(axis=1)],
        given_grade=names[staff.y],
        probability=probabilities[rows, predicted],
        expected_place=expected_grade(probabilities),
        reasons=phrases.groupby(reasons["position"]).sum().str[:-2],
        scored_by=np.where(result.fold < 0, "final model", "out of fold"),
    )
    keys = people[["employee_id", "record"]]
    review = review_list(staff.y, predicted, probabilities)
    review["other_grade"] = names[review["other"].to_numpy()]
    review = review[(found != 0).any(axis=1)[review["position"]]]  # where no column counts, nobody stands out
    counts = confusion_matrix(staff.y[result.tested], result.decisions[WINNER], labels=range(count))
    high = lowest_high_grade(counts.sum(axis=1))
    last = ~people["employee_id"].duplicated(keep="last").to_numpy()
    impact = impact_ratios(staff.protected[last], predicted[last] >= high)
    return Output(
        tables={
            tables.GRADES: people,
            tables.PROBABILITIES: keys.iloc[rows.repeat(count)].assign(
                grade=names[np.tile(np.arange(count), len(rows))], probability=probabilities.ravel()
            ),
            tables.REASONS: reasons.join(keys, on="position")[tables.REASONS.names],
            tables.REVIEW: review.join(people, on="position").assign(rater=None)[tables.REVIEW.names],
            tables.SCORES: scores,
            tables.SCALE: pd.DataFrame(
                {
                    "place": np.arange(1, count + 1),
                    "grade": grades,
                    "high": np.arange(count) >= high,
                    "given": counts.sum(axis=1),
                    "predicted": counts.sum(axis=0),
                    "agreed": counts.diagonal(),
                    "people": [people["employee_id"][staff.y == place].nunique() for place in range(count)],
                }
            ),
            tables.DRIVERS: drivers(found, staff.features, rows),
            tables.IMPACT: impact,
            tables.COLUMNS: staff.columns,
        },
        model=saving.save((result.final, grades), "predictor"),
        rejects=staff.rejects,
        accounting=staff.accounting,
        input_rows=staff.input_rows,
        metadata=_summarise(result, scores.set_index("model"), impact),
    )


def lowest_high_grade(given: np.ndarray) -> int:
    """The grade from which on up the share of rows comes nearest to a quarter. `given` counts each grade's rows."""
    at_least = given[::-1].cumsum()[::-1]
    return 1 + int(np.abs(at_least[1:] / at_least[0] - 0.25).argmin())


def _summarise(result: Backtest, scores: pd.DataFrame, impact: pd.DataFrame) -> dict[str, str | float]:
    """Tell the user the verdict, and return it for the asset's metadata."""
    published = scores.loc[WINNER]
    log.info(
        "Published %s. On held-out rows: accuracy %.3f (commonest grade %.3f), quadratic kappa %.3f (chance 0).",
        result.winner,
        published["accuracy"],
        scores.loc[BASELINE, "accuracy"],
        published["kappa"],
    )
    if result.winner == BASELINE:
        log.warning("No model beats the commonest grade on this table: its columns do not tell the grades apart.")
    elif published["kappa"] < 0.4:
        log.warning("The model agrees only weakly with the given grades. Do not judge single people by it.")
    if attributes := uneven(impact):
        log.warning(
            "High grades fall short of the four-fifths rule for %s; see evaluation_impact.", listing(attributes)
        )
    figures = {name: round(float(published[name]), 4) for name in ("accuracy", "macro_f1", "kappa")}
    return {"model": result.winner, **figures}
