"""Next year's hires and departures, by the code that serves regions."""

from typing import cast

import pandas as pd

from talent_pipeline.employers import tables
from talent_pipeline.employers.patterns import AS_EMPLOYER
from talent_pipeline.flows.tables import POOLED
from talent_pipeline.forecast.results import forecast_tables
from talent_pipeline.forecast.tables import REGION_FORECASTS, SCORES
from talent_pipeline.lake.output import Output
from talent_pipeline.settings import Settings

OUTSIDE = "(outside)"


def forecast_turnover(
    turnover: pd.DataFrame, years: pd.DataFrame, employers: pd.DataFrame, settings: Settings
) -> Output:
    """Hires and departures, as the flows between each employer and the world outside it."""
    complete = years.loc[years["status"] == "complete", "year"]
    known = turnover[turnover["year"].isin(complete) & (turnover["employer_id"] != POOLED)]
    size = known.groupby("employer_id")["hires"].sum()
    always = employers.loc[employers["is_always"].astype(bool), "employer_id"]
    rows = turnover[turnover["employer_id"].isin([*size.nlargest(settings.employers.max_forecast).index, *always])]
    if rows.loc[rows["year"].isin(complete), "year"].nunique() < 2:
        return Output({}, metadata={"no forecast": "It needs 2 complete years with hires or departures."})
    hires = pd.DataFrame(
        {"year": rows["year"], "origin": OUTSIDE, "destination": rows["employer_id"], "flow": rows["hires"]}
    )
    departures = hires.assign(origin=rows["employer_id"], destination=OUTSIDE, flow=rows["departures"])
    flows = pd.concat([hires, departures], ignore_index=True).query("flow > 0")
    next_year = settings.forecast.model_copy(update={"horizon": 1})
    output = forecast_tables(flows, years, settings=next_year, seed=settings.seed, models=("naive", "pooled"))
    if not output.tables:
        return output
    totals, scores = (cast(pd.DataFrame, output.tables[table]) for table in (REGION_FORECASTS, SCORES))
    totals = totals[~totals["region_id"].isin([OUTSIDE, POOLED])].rename(columns=AS_EMPLOYER)
    totals["measure"] = totals["measure"].replace({"inflow": "hires", "outflow": "departures"})
    naive = scores[scores["model"] == "naive"].set_index("year")
    for error in ("rmse", "mae"):
        scores[f"{error}_ratio"] = scores[error] / scores["year"].map(naive[error].where(naive[error] > 0))
    results = {
        tables.EMPLOYER_FORECASTS: totals,
        tables.EMPLOYER_FORECAST_SCORES: scores.reindex(columns=tables.EMPLOYER_FORECAST_SCORES.names),
    }
    return Output({table: rows[table.names] for table, rows in results.items()}, metadata=output.metadata)
