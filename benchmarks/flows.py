"""The flows on public data, and their speed on 5 million simulated records against a bare DuckDB query."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.harness import show
from talent_pipeline.careers.inputs import lake_flows
from talent_pipeline.flows.tables import FLOWS, PLACES, REGIONS, YEARS
from talent_pipeline.lake.engine import connect
from talent_pipeline.lake.output import Output
from talent_pipeline.lake.store import Lake
from talent_pipeline.simulate import careers

SIZE = 5_000_000
SIZEABLE = 1_000  # moves in and out in the year
BARE = """
SELECT left(start_date, 4) AS year, origin, location, count(*)
FROM (
    SELECT start_date, location, lag(location) OVER (PARTITION BY person_id ORDER BY start_date) AS origin
    FROM read_csv(?, all_varchar = true)
)
WHERE origin IS NOT NULL
GROUP BY ALL
"""


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        public_data(data, Path(name))
        lake = lake_with(Path(name, "simulated"))
        careers.write(lake.raw, SIZE, seed=3)
        print(f"{SIZE:,} simulated records to flow tables; the best of two runs")
        runs = pd.DataFrame([timed(work, lake) for _ in range(2) for work in (bare, lake_flows)])
        best = runs.groupby("what").min()
        best.loc["ratio"] = best.loc["lake_flows"] / best.loc["bare"]
        show(best.reset_index())


def lake_with(root: Path, **files: Path) -> Lake:
    lake = Lake(root)
    lake.create()
    for folder, file in files.items():
        shutil.copy(file, lake.raw / folder)
    return lake


def bare(lake: Lake) -> None:
    """What one would write by hand: no places, no rules, no accounting."""
    with connect() as connection:
        connection.sql(BARE, params=[str(lake.raw_files("careers")[0])]).to_arrow_table()


def timed(work: Callable[[Lake], object], lake: Lake) -> dict[str, object]:
    wall, cpu = time.perf_counter(), time.process_time()
    work(lake)
    return {"what": work.__name__, "wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}


def public_data(data: Path, folder: Path) -> None:
    outputs, rows = {}, []
    for name in ("baseball.csv.gz", "orcid_movers.parquet", "orcid.parquet", "scholars.parquet", "us_counties.parquet"):
        kind = "careers" if (data / "careers" / name).exists() else "flows"
        files = {kind: data / kind / name} | (
            {"regions": data / kind / "us_county_regions.csv"} if "us_" in name else {}
        )
        outputs[name] = output = lake_flows(lake_with(folder / name, **files))
        years = pd.DataFrame(output.tables[YEARS])
        rows.append(
            {
                "file": name,
                "rows": sum(output.accounting.values()),
                "used": output.accounting["used"],
                "regions": len(output.tables[REGIONS]),
                "moves": f"{years['moves'].sum():.0f}",
                "provisional": years.loc[years["status"] == "provisional", "year"].tolist(),
            }
        )
    show(rows)

    flows = between_regions(outputs["baseball.csv.gz"])
    print("Baseball, the largest corridors of 2005")
    show(flows[flows["year"] == 2005].nlargest(3, "flow"))
    places = pd.DataFrame(outputs["baseball.csv.gz"].tables[PLACES])
    print("The Twins' two homes")
    show(places.loc[places["location"].str.contains("Bloomington|Minneapolis"), ["location", "region_id", "records"]])

    flows = between_regions(outputs["us_counties.parquet"]).query("year == 2006")
    inflow, outflow = (flows.groupby(end)["flow"].sum() for end in ("destination", "origin"))
    gain = ((inflow - outflow) / (inflow + outflow))[inflow.add(outflow, fill_value=0).ge(SIZEABLE)]
    print(f"US counties with {SIZEABLE:,} moves or more, the worst net losers of 2006")
    show(gain.nsmallest(3).rename_axis("county").reset_index(name="net_gain"))


def between_regions(output: Output) -> pd.DataFrame:
    """Off-diagonal flows, by region name."""
    flows, names = output.tables[FLOWS], output.tables[REGIONS].set_index("region_id")["name"]
    flows = flows if isinstance(flows, pd.DataFrame) else flows.to_pandas()
    flows = flows.loc[flows["origin"] != flows["destination"], ["year", "origin", "destination", "flow"]]
    return flows.assign(origin=flows["origin"].map(names), destination=flows["destination"].map(names))
