"""The tables of the attrition group."""

from dataclasses import replace

from talent_pipeline.lake.table import Column, Table
from talent_pipeline.tabular.disclosure import large_enough
from talent_pipeline.tabular.tables import COLUMN_NAME, columns_table, drivers_table, impact_table

_EMPLOYEE = Column("employee_id", "VARCHAR", "The id, or the row's number when the table has no id.")
_RISK = Column(
    "risk", "DOUBLE", "The probability of leaving within the horizon, from a model that never saw the outcome."
)
_WHEN = (
    Column("as_of", "DATE", "The day from which the risk counts. Null for a table without dates."),
    Column(
        "horizon_months",
        "INTEGER",
        "The months that the risk covers. Null for a table without dates: its risks have no horizon.",
    ),
)
_INTERVAL = (
    Column("lower", "BIGINT", "The low end of an 80% interval for the number of leavers."),
    Column("upper", "BIGINT", "Its high end."),
)
_ORIGIN = (Column("file", "VARCHAR", "The input file."), Column("line", "BIGINT", "The row's line in that file."))

RISK = Table(
    "attrition_risk",
    "Each current employee's risk of leaving, from their latest row.",
    (
        _EMPLOYEE,
        _RISK,
        *_WHEN,
        Column("flagged", "BOOLEAN", "Whether the risk passes the threshold of best F1. Never, if the backtest fails."),
        Column("reasons", "VARCHAR", "Up to three columns, with the person's values, that raise the risk most."),
        Column("department", "VARCHAR", "The person's department, when the table has one."),
        Column("scored_by", "VARCHAR", "`out of fold` for a labelled person in an undated table, else `final model`."),
        *_ORIGIN,
    ),
    key=("employee_id",),
    access="personal",
)

REASONS = Table(
    "attrition_reasons",
    "The columns that raise each current employee's risk most.",
    (
        _EMPLOYEE,
        Column("rank", "INTEGER", "1 for the strongest."),
        COLUMN_NAME,
        Column("value", "VARCHAR", "The person's value."),
        Column("effect", "DOUBLE", "How much higher the log odds of leaving are than with typical values."),
    ),
    key=("employee_id", "rank"),
    access="personal",
)

BACKTEST = Table(
    "attrition_backtest",
    "The rows behind the published score, leavers included.",
    (
        _EMPLOYEE,
        Column("fold", "INTEGER", "The cut-off or fold that held the row out, from 1."),
        _RISK,
        *_WHEN,
        Column("has_left", "BOOLEAN", "Whether the person left within the horizon. Without one, the label."),
        *_ORIGIN,
    ),
    access="personal",
)

SCORES = Table(
    "attrition_scores",
    "Each model's scores on rows that its training, tuning, calibration and threshold never saw.",
    (
        Column(
            "model",
            "VARCHAR",
            "`base_rate` is the naive baseline. `winner` is whichever model won on each fold's training rows, so "
            "its scores include the cost of choosing.",
        ),
        Column("auc", "DOUBLE", "How often a leaver outranks a stayer of the same fold; 0.5 is chance."),
        Column("average_precision", "DOUBLE", "Area under the precision-recall curve; chance is the leavers' share."),
        Column("brier", "DOUBLE", "Mean squared error of the risks."),
        Column("lift", "DOUBLE", "The leavers' share in the riskiest tenth over their share in all."),
        Column("precision", "DOUBLE", "The share of the flagged who left."),
        Column("recall", "DOUBLE", "The share of leavers who were flagged."),
        Column("accuracy", "DOUBLE", "The share of rows whose flag was right."),
        Column("f1", "DOUBLE", "The harmonic mean of precision and recall."),
        Column("g_mean", "DOUBLE", "The geometric mean of the recall of leavers and of stayers."),
        Column("beats_chance", "BOOLEAN", "Whether the AUC is over 3.5 standard errors above 0.5."),
        Column("backtest", "VARCHAR", "`forward in time`, or `across people` without dates or enough history."),
        Column(
            "horizon_months",
            "INTEGER",
            "The months that the tested risks cover: the horizon, or less if the history is short. Null without dates.",
        ),
        Column("setting", "VARCHAR", "The setting chosen on all folds. For `winner`, the published model's name."),
        Column("published", "BOOLEAN", "True for `winner`: the scores to quote for attrition_risk."),
        Column("status", "VARCHAR", "`ok`, or why the model did not run."),
    ),
    key=("model",),
    access="shared",
)

BANDS = Table(
    "attrition_bands",
    "Predicted against actual leaving in the backtest, by band of risk.",
    (
        Column("risk_from", "DOUBLE", "The band's lowest risk."),
        Column("risk_to", "DOUBLE", "The risk at which the next band starts."),
        Column("people", "BIGINT", "Distinct people in the band."),
        Column("records", "BIGINT", "Their rows; more than people when a person has several."),
        Column(
            "leavers", "BIGINT", "People in the band who left. In the warehouse, null when they or the rest are few."
        ),
        Column("predicted", "DOUBLE", "The rows' mean risk."),
        Column("actual", "DOUBLE", "The share of the rows that left. Null in the warehouse when leavers is."),
    ),
    key=("risk_from",),
    access="shared",
    shared_sql=f"""
        WITH marked AS (
            SELECT *, {large_enough("people", "risk_from")} AS listed,
                {large_enough("least(leavers, people - leavers)", "risk_from")} AS shown
            FROM attrition_bands
        )
        SELECT risk_from, risk_to, people, records, predicted,
            CASE WHEN shown THEN leavers END AS leavers, CASE WHEN shown THEN actual END AS actual
        FROM marked WHERE listed
    """,
)

DEPARTMENTS = Table(
    "attrition_departments",
    "Expected leavers among current employees, by department. The warehouse pools small departments as `(other)`.",
    (
        Column("department", "VARCHAR", "The department; `(all)` when the table has no such column."),
        Column("people", "BIGINT", "Current employees."),
        Column("expected_leavers", "DOUBLE", "The sum of their risks."),
        *_INTERVAL,
        Column("mean_risk", "DOUBLE", "expected_leavers / people."),
        *_WHEN,
    ),
    key=("department",),
    access="shared",
    shared_sql=f"""
        WITH pooled AS (
            SELECT CASE WHEN {large_enough("people", "department")} THEN department ELSE '(other)' END AS department,
                people, expected_leavers
            FROM attrition_departments
        )
        SELECT department, sum(people) AS people, sum(expected_leavers ORDER BY expected_leavers) AS expected_leavers,
            sum(expected_leavers ORDER BY expected_leavers) / sum(people) AS mean_risk
        FROM pooled GROUP BY department HAVING sum(people) >= $min_cell
    """,
)

OUTLOOK = Table(
    "attrition_outlook",
    "Expected leavers among all staff: now, and at each cut-off of a forward backtest beside what then happened.",
    (
        *_WHEN,
        Column("people", "BIGINT", "Employees on that day. In the backtest, those whose outcome is known."),
        Column("expected_leavers", "DOUBLE", "The sum of their risks."),
        *_INTERVAL,
        Column("actual_leavers", "BIGINT", "How many left. Null in the row of the current staff."),
    ),
    key=("as_of",),
)

RETENTION = Table(
    "attrition_retention",
    "Retention curves (Kaplan-Meier) over the history that the model learns from. Empty for a table without dates.",
    (
        Column("department", "VARCHAR", "The department, or `(all)` for the whole staff."),
        Column("since", "VARCHAR", "What the months count from: `hire`, or `first snapshot` without hire dates."),
        Column("months", "INTEGER", "Months since then."),
        Column("retained", "DOUBLE", "The share of people who stay at least that long."),
        Column("people", "BIGINT", "People who were observed between the previous point and this one."),
        Column("leavers", "BIGINT", "Those of them who left in that stretch."),
    ),
    key=("department", "months"),
)

DRIVERS = replace(
    drivers_table("attrition_drivers", "the log odds of leaving"),
    shared_sql="SELECT * FROM attrition_drivers WHERE (SELECT sum(people) FROM attrition_departments) >= $min_cell",
)
IMPACT = impact_table("attrition_impact", "are flagged")
COLUMNS = columns_table("attrition_columns")

TABLES = (RISK, REASONS, BACKTEST, SCORES, BANDS, DEPARTMENTS, OUTLOOK, RETENTION, DRIVERS, IMPACT, COLUMNS)
