"""The public flow files that the forecast benchmarks use."""

from pathlib import Path

import pandas as pd

from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.forecast.panel import Panel

SETS = ("scholars", "orcid", "us_counties_1200")
ERRORS = ["rmse", "mae", "rmse_nonzero", "mae_nonzero"]


def load(data: Path, name: str) -> Panel:
    flows = pd.read_parquet(data / "flows" / f"{name}.parquet")
    if name == "orcid":  # earlier years are thin, and later ones under-reported
        flows = flows[flows["year"].between(1995, 2014)]
    years = pd.DataFrame({"year": flows["year"].unique(), "status": "complete"})
    regions = pd.read_csv(data / "flows" / "us_county_regions.csv", dtype={"region_id": str})
    return Panel.from_history(FlowHistory.from_tables(flows, years, regions))
