"""The tables of the `forecast` group."""

from pathlib import Path

from talent_pipeline.flows.tables import DESTINATION, NOTHING_HIDDEN, ORIGIN, REGION_ID, YEAR
from talent_pipeline.lake.table import Column, Rule, Table

MODEL = Column(
    "model", "VARCHAR", "`naive` (same as last year), `pooled`, `cnn_rnn`, or `blend` (the mean of the last two)."
)
STUDY_MODEL = Column("model", "VARCHAR", "One of the paper's models, or `naive`, `pooled` or `svr_change`.")
STATUS = Column("status", "VARCHAR", "`ok`, or why the model could not run.")
PUBLISHED = Column("published", "BOOLEAN", "Whether the years before this one chose this model for it.")
DISTRIBUTION = (
    Column("forecast", "DOUBLE", "The mean. Means add up over pairs."),
    Column("median", "DOUBLE", "The outcome is as likely to be above this as below."),
    Column("lower", "DOUBLE", "The lower end of the 80% interval."),
    Column("upper", "DOUBLE", "The upper end of the 80% interval."),
    MODEL,
)
ERRORS = (
    Column("rmse", "DOUBLE", "Root mean squared error, one year ahead, over all off-diagonal cells."),
    Column("mae", "DOUBLE", "Mean absolute error over the same cells."),
    Column("rmse_nonzero", "DOUBLE", "RMSE over the cells that had a flow."),
    Column("mae_nonzero", "DOUBLE", "MAE over the cells that had a flow."),
    Column("common_part", "DOUBLE", "Common part of commuters: 2 sum(min(forecast, flow)) / sum(forecast + flow)."),
    Column("net_flow_mae", "DOUBLE", "Mean absolute error of the regions' net flows."),
)


def rule(name: str) -> Rule:
    return Rule(Path(__file__).with_name(f"shared_{name}.sql").read_text(encoding="utf-8"), exact_if=NOTHING_HIDDEN)


def scores_rule() -> Rule:
    """An error less the shown cells' part is an equation in the hidden ones. So it is no finer than min_cell moves."""
    counts = """
        SELECT year, count(*) AS pairs, sum(flow) / getvariable('unit') AS moves,
            greatest(count(DISTINCT origin), count(DISTINCT destination)) AS ends
        FROM published_flows WHERE origin <> destination GROUP BY year
    """
    cases = {"rmse": "ends * (ends - 1)", "mae": "ends * (ends - 1)", "median_mae": "ends * (ends - 1)"}
    cases |= dict.fromkeys(("rmse_nonzero", "mae_nonzero"), "pairs")
    cases |= dict.fromkeys(("net_flow_mae", "inflow_rmse", "outflow_rmse"), "ends")
    columns = {
        name: f"on_grid({name}, draw('score'), getvariable('step') / nullif({n}, 0))" for name, n in cases.items()
    }
    columns["coverage"] = "score(coverage, greatest(coverage_pairs, 4 * $min_cell))"
    return Rule(f"FROM $table ASOF LEFT JOIN ({counts}) USING (year)", "moves", columns, NOTHING_HIDDEN)


def scores_table(name: str, description: str, key: tuple[str, ...], *columns: Column) -> Table:
    return Table(name, description, columns, key=key, sharing=scores_rule())


FORECASTS = Table(
    "forecasts",
    "The flows of the years after the last complete one. An absent pair is zero; in the warehouse, zero or pooled "
    "into `other`.",
    (YEAR, ORIGIN, DESTINATION, *DISTRIBUTION),
    key=("year", "origin", "destination"),
    sharing=rule("pairs"),
)

REGION_FORECASTS = Table(
    "region_forecasts",
    "Each region's inflow, outflow and net flow in those years. The means are sums of the pairs' means.",
    (YEAR, REGION_ID, Column("measure", "VARCHAR", "`inflow`, `outflow` or `net_flow`."), *DISTRIBUTION),
    key=("year", "region_id", "measure"),
    sharing=rule("regions"),
)

SCORES = scores_table(
    "forecast_scores",
    "The backtest: each test year, forecast by models that were trained on the years before it.",
    ("model", "year"),
    MODEL,
    YEAR,
    *ERRORS,
    Column("median_mae", "DOUBLE", "The MAE of the median, in place of the mean."),
    Column("coverage", "DOUBLE", "The share of outcomes inside the 80% interval, where the forecast is 5 or more."),
    Column("coverage_pairs", "BIGINT", "How many pairs had such a forecast."),
    PUBLISHED,
    STATUS,
)

CHOICES = scores_table(
    "forecast_choices",
    "Why each test year's model was chosen. The last year is the first one in `forecasts`.",
    ("year", "model"),
    YEAR,
    MODEL,
    Column("earlier_error", "DOUBLE", "The mean of RMSE and MAE on the validation years before, with `naive` as 1."),
    PUBLISHED,
    STATUS,
)

PUBLISHED_TABLES = (FORECASTS, REGION_FORECASTS, SCORES, CHOICES)

PAPER_SCORES = scores_table(
    "forecast_paper_scores",
    "The flow paper's comparison, on the test years.",
    ("model", "year"),
    STUDY_MODEL,
    YEAR,
    Column("setting", "VARCHAR", "The sizes and penalties that did best on the years before."),
    *ERRORS,
    STATUS,
)

TUNING = scores_table(
    "forecast_tuning",
    "Every setting that the paper's comparison tried, on validation and test years.",
    ("model", "setting", "year"),
    STUDY_MODEL,
    Column("setting", "VARCHAR", "Sizes and penalties."),
    YEAR,
    *ERRORS,
    STATUS,
)

HISTORY_SCORES = scores_table(
    "forecast_history_scores",
    "The CNN-RNN on the test years, by how many years it reads.",
    ("history_years", "year"),
    Column("history_years", "INTEGER", "The paper's K."),
    YEAR,
    *ERRORS,
    STATUS,
)
