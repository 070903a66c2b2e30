"""From a table of employees to the attrition tables."""

import logging
import re

import numpy as np
import pandas as pd

from talent_pipeline.attrition import tables
from talent_pipeline.attrition.data.employees import read_employees
from talent_pipeline.attrition.models.additive import Additive
from talent_pipeline.attrition.models.extra_trees import ExtraTrees
from talent_pipeline.attrition.models.logistic import Logistic
from talent_pipeline.attrition.models.svm import SmoteSvm, Svm, ThreeCostSvm
from talent_pipeline.attrition.scores import best_f1_rule, flag_scores, risk_scores
from talent_pipeline.attrition.settings import AttritionSettings
from talent_pipeline.lake.output import Output
from talent_pipeline.modelling import saving
from talent_pipeline.reading.frames import Rows
from talent_pipeline.tabular.backtest import Backtest, nested_backtest
from talent_pipeline.tabular.impact import impact_ratios, uneven
from talent_pipeline.tabular.models.boosted_trees import BoostedTrees
from talent_pipeline.tabular.models.class_shares import ClassShares
from talent_pipeline.tabular.names import listing, named, squash
from talent_pipeline.tabular.reasons import as_text, drivers, effects, main_reasons
from talent_pipeline.tabular.recipes import WINNER, Rules
from talent_pipeline.tabular.staff import Staff

log = logging.getLogger(__name__)

BASELINE = "base_rate"
MODELS = (ClassShares, Svm, SmoteSvm, ThreeCostSvm, Logistic, Additive, BoostedTrees, ExtraTrees)
RULES = Rules(blend=("three_cost_svm", "logistic", "additive", "boosted_trees", "extra_trees"), decide=best_f1_rule)

_BANDS = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
_FEWEST_IN_BAND = 20
_DEPARTMENT_NAMES = (
    r"(emp|employee)?(department|dept|abteilung|departamento|département)(name|desc)?|(所属)?部门",
    r"(department|dept)(id|code)|division|businessunit|team|function",
)


def backtest(staff: Staff, seed: int) -> tuple[Backtest, pd.DataFrame]:
    """The backtest and its table of scores."""
    result = nested_backtest(staff.features, staff.y, staff.folds, [model(seed) for model in MODELS], RULES)
    y, fold, groups = (values[result.tested] for values in (staff.y, staff.folds.fold, staff.folds.groups))
    scores = result.scores(lambda p, flagged: risk_scores(y, p[:, 1], fold, groups) | flag_scores(y, flagged))
    return result, scores.astype({"beats_chance": "boolean"})


def assess(rows: Rows, settings: AttritionSettings, seed: int) -> Output:
    """Backtest the models, then score and explain every current employee with the winner."""
    staff = read_employees(rows, settings, seed)
    department = _departments(staff, settings)
    result, scores = backtest(staff, seed)
    current = current_rows(staff)
    probabilities, flagged = result.predict(staff.features, current)
    found = effects(result, staff.features, current, lambda p: np.log(p[:, 1] / p[:, 0]))
    reasons = main_reasons(found, staff.typed[list(staff.features.names)].iloc[current])
    phrases = reasons.assign(text=reasons["column_name"] + " = " + reasons["value"] + "; ")

    risk = staff.people.iloc[current].reset_index(drop=True)
    when = {"as_of": None, "horizon_months": None}
    risk = risk.assign(
        **when,
        risk=probabilities[:, 1],
        # Equal risks single nobody out.
        flagged=(flagged == 1) & (found != 0).any(axis=1),
        reasons=phrases.groupby("position")["text"].sum().str[:-2],
        department=pd.array(department[current] if department is not None else [None] * len(current), dtype="str"),
        scored_by=np.where(result.fold[current] < 0, "final model", "out of fold"),
    )
    tested = staff.people.iloc[result.tested].assign(
        fold=staff.folds.fold[result.tested] + 1,
        risk=result.probabilities[WINNER][:, 1],
        has_left=staff.y[result.tested] == 1,
    )
    impact = impact_ratios(staff.protected.iloc[current], risk["flagged"].to_numpy())
    return Output(
        tables={
            tables.RISK: risk,
            tables.REASONS: reasons.join(risk["employee_id"], on="position").drop(columns="position"),
            tables.BACKTEST: tested.sort_index().assign(**when),
            tables.SCORES: scores.assign(backtest="across people", horizon_months=None),
            tables.BANDS: risk_bands(tested),
            tables.DEPARTMENTS: expected_leavers(risk).assign(lower=None, upper=None, **when),
            tables.DRIVERS: drivers(found, staff.features, current),
            tables.IMPACT: impact,
            tables.COLUMNS: staff.columns,
        },
        model=saving.save(result.final, "predictor"),
        rejects=staff.rejects,
        accounting=staff.accounting,
        input_rows=staff.input_rows,
        metadata=_summarise(result, scores.set_index("model"), impact),
    )


def current_rows(staff: Staff) -> np.ndarray:
    """Each person's latest row, unless it says that they left.

    Without periods nothing says which row is the latest: an unlabelled row counts as it, then a leaver's row.
    """
    rank = np.array([0, 1, 2])[staff.y]
    order = np.lexsort((rank,) if staff.period is None else (rank, staff.period))
    latest = order[~staff.people["employee_id"].iloc[order].duplicated(keep="last").to_numpy()]
    return np.sort(latest[staff.y[latest] != 1])


def risk_bands(tested: pd.DataFrame) -> pd.DataFrame:
    """Predicted against actual. A band too small to say anything joins its neighbour."""
    edges = _BANDS
    while len(edges) > 2 and (sizes := np.histogram(tested["risk"], edges)[0]).min() < _FEWEST_IN_BAND:
        edges = np.delete(edges, max(int(sizes.argmin()), 1))
    band = np.digitize(tested["risk"], edges[1:-1])
    return (
        tested.assign(
            risk_from=edges[band], risk_to=edges[band + 1], leaver=tested["employee_id"].where(tested["has_left"])
        )
        .groupby(["risk_from", "risk_to"], as_index=False)
        .agg(
            people=("employee_id", "nunique"),
            records=("risk", "size"),
            leavers=("leaver", "nunique"),
            predicted=("risk", "mean"),
            actual=("has_left", "mean"),
        )
    )


def expected_leavers(risk: pd.DataFrame) -> pd.DataFrame:
    return (
        risk.fillna({"department": "(all)"})
        .groupby("department", as_index=False)
        .agg(people=("risk", "size"), expected_leavers=("risk", "sum"), mean_risk=("risk", "mean"))
    )


def _departments(staff: Staff, settings: AttritionSettings) -> np.ndarray | None:
    if settings.department is not None:
        return as_text(staff.typed[named(staff.typed.columns, settings.department, "[attrition] department")])
    names = (name for pattern in _DEPARTMENT_NAMES for name in staff.typed if re.fullmatch(pattern, squash(name)))
    return next((as_text(staff.typed[name]) for name in names), None)


def _summarise(result: Backtest, scores: pd.DataFrame, impact: pd.DataFrame) -> dict[str, str | float | bool]:
    """Tell the user the verdict, and return it for the asset's metadata."""
    published, baseline = scores.loc[WINNER], scores.loc[BASELINE]
    log.info(
        "Published %s. On held-out rows: AUC %.3f (chance 0.5), average precision %.3f (base rate %.3f).",
        result.winner,
        published["auc"],
        published["average_precision"],
        baseline["average_precision"],
    )
    if not scores["beats_chance"].any():
        log.warning("No model beats chance on this table: its columns do not tell leavers from stayers.")
    elif not published["beats_chance"]:
        log.warning("The published model does not beat chance on this table. Do not rank people by its risks.")
    if attributes := uneven(impact):
        log.warning("The flags fall short of the four-fifths rule for %s; see attrition_impact.", listing(attributes))
    figures = {name: round(float(published[name]), 4) for name in ("auc", "average_precision", "brier", "lift")}
    return {"model": result.winner, "beats_chance": bool(published["beats_chance"]), **figures}
