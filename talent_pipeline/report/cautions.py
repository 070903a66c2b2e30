"""What a reader of the flow figures must know first."""

from talent_pipeline.careers.outcomes import FIRST_REJECT, WORDING, Outcome
from talent_pipeline.report.page import year_spans
from talent_pipeline.report.warehouse import Warehouse

FLOW_GROUPS = ("flows", "patterns", "forecast")
UNDERSTOOD = ["used", *(WORDING[o] for o in Outcome if o < FIRST_REJECT and o is not Outcome.NO_PLACE)]


def flow_cautions(warehouse: Warehouse) -> list[str]:
    years = warehouse.rows("SELECT year, status FROM years")
    provisional, missing = (year_spans(years["year"][years["status"] == s]) for s in ("provisional", "missing"))
    cautions = [
        f"Provisional: {provisional}. Under-reported years would read as a loss of talent, so they "
        "are left out of rankings and forecasts."
        if provisional
        else "No year is provisional."
    ]
    if missing:
        cautions.append(f"There is no data for {missing}.")
    return [*cautions, unusable_input(warehouse), *warehouse.staleness(*FLOW_GROUPS)]


def unusable_input(warehouse: Warehouse) -> str:
    rows = warehouse.rows(
        "SELECT outcome, rows FROM accounting WHERE step IN ('career_moves', 'talent_flows') ORDER BY rows DESC"
    )
    lost = rows[~rows["outcome"].isin(UNDERSTOOD) & (rows["rows"].fillna(1) > 0)]
    total, counted = rows["rows"].sum(), lost.dropna()
    if lost.empty:
        return "No input row was unusable."
    if counted.empty:
        return "A handful of input rows were unusable."
    causes = "; ".join(f"{outcome}: {count:,}" for outcome, count in counted.itertuples(index=False))
    share = counted["rows"].sum() / total
    return (
        f"{'Under 0.1%' if share < 0.001 else f'{share:.1%}'} of about {total:,} input rows were unusable ({causes})."
    )
