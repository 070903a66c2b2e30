"""Which corridors open, on the public flow tables, from the smallest up."""

import time
from pathlib import Path

import pandas as pd

from benchmarks.harness import peak_mb, show
from talent_pipeline.flows.matrices import FlowHistory
from talent_pipeline.links.corridors import predict_corridors
from talent_pipeline.links.settings import LinksSettings

YEARS = {"scholars": (1998, 2018), "orcid": (1995, 2014), "us_counties_1200": (1994, 2011), "us_counties": (1994, 2011)}


def run(data: Path) -> None:
    regions = pd.read_csv(data / "flows" / "us_county_regions.csv", dtype={"region_id": str}).assign(country=None)
    for name, (first, last) in YEARS.items():
        years = pd.DataFrame({"year": range(first, last + 1), "status": "complete"})
        history = FlowHistory.from_tables(pd.read_parquet(data / "flows" / f"{name}.parquet"), years, regions)
        started = time.process_time()
        result = predict_corridors(history, LinksSettings(), seed=0)
        print(f"{name}: {time.process_time() - started:.1f} s of CPU, peak {peak_mb():.0f} MB")
        show(result.scores.drop(columns="error_rate"))
        show(result.winner.reliability)
