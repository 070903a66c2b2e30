"""Parses each distinct date, place and weight once, and joins the numbers back as the view `coded`."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from talent_pipeline.careers.engine import Engine
from talent_pipeline.careers.rules import sql_values
from talent_pipeline.careers.statements import statements
from talent_pipeline.errors import InputError
from talent_pipeline.flows.counting import WEIGHT_UNIT
from talent_pipeline.flows.tables import RESERVED_IDS
from talent_pipeline.flows.years import DumpDate, dump_date
from talent_pipeline.lake.versions import digest
from talent_pipeline.places.resolve import Resolution, resolve
from talent_pipeline.reading.dates import parse_dates
from talent_pipeline.reading.numbers import parse_numbers
from talent_pipeline.reading.scan import Loaded
from talent_pipeline.settings import Settings

log = logging.getLogger(__name__)

MAX_WEIGHT = 1e6


@dataclass(frozen=True)
class Coding:
    """A region's number is its row in `resolution.regions`. `values` go into the SQL files."""

    resolution: Resolution
    date: DumpDate
    dates_digest: str
    values: dict[str, object]


def code_records(engine: Engine, loaded: Loaded, settings: Settings, own_regions: pd.DataFrame | None) -> Coding:
    resolution = put_locations(engine, settings, own_regions)
    date, dates_digest = put_dates(engine, loaded, settings.flows.as_of)
    if weighted := "weight" in loaded.columns:
        log.info("The careers have a weight column, so the flows are weighted.")
        put_weights(engine, loaded)
    values = sql_values(settings.flows, date, weighted)
    engine.run(statements("jobs", values))
    return Coding(resolution, date, dates_digest, values)


def distinct(engine: Engine, column: str) -> pd.DataFrame:
    counts = engine.fetch(f"SELECT {column} AS text, count(*) AS records FROM records GROUP BY {column}")
    return counts.drop_null().sort_by("text").to_pandas()


def put_locations(engine: Engine, settings: Settings, own_regions: pd.DataFrame | None) -> Resolution:
    found = distinct(engine, "location")
    resolution = resolve(found["text"], found["records"], settings.flows.region_level, settings.places, own_regions)
    for table in (resolution.places, resolution.regions):
        table["region_id"] = table["region_id"].replace(RESERVED_IDS)
    settings.flows.check_region_count(len(resolution.regions))
    placed = resolution.places.dropna(subset="region_id")
    if placed.empty:
        raise InputError(
            "No location in raw/careers names a known place. `talent-pipeline check` lists them. To take them as "
            'written, set region_level = "as-is" under [flows] in pipeline.toml.'
        )
    region = pd.Index(resolution.regions["region_id"]).get_indexer(placed["region_id"])
    engine.put("locations", pa.table({"location": pa.array(placed["location"]), "region": region.astype(np.int32)}))
    ids = pa.array(resolution.regions["region_id"], pa.string())
    engine.put("region_ids", pa.table({"region": np.arange(len(ids), dtype=np.int32), "region_id": ids}))
    return resolution


def put_dates(engine: Engine, loaded: Loaded, as_of: str | None) -> tuple[DumpDate, str]:
    starts, ends = distinct(engine, "start_date"), distinct(engine, "end_date")
    starts, ends = parsed(starts, "start_date", ends, loaded), parsed(ends, "end_date", starts, loaded)
    if starts["month"].isna().all():
        raise InputError(
            f"No start date in {loaded.parts[0].source.name} can be read. See docs/input.md for the forms."
        )
    for name, dates in (("start", starts), ("end", ends)):
        dates = dates[dates["month"].notna() | dates["unreadable"]]
        columns = {
            f"{name}_date": pa.array(dates["text"], pa.string()),
            f"{name}_min": pa.array(dates["month"], pa.int16()),
            f"{name}_max": pa.array(dates["month"] + 11 * dates["bare"], pa.int16()),
            "unreadable": pa.array(dates["unreadable"], pa.bool_()),
        }
        engine.put(f"{name}s", pa.table(columns))
    by_month = [dates.groupby("month")["records"].sum().to_dict() for dates in (starts, ends)]
    return dump_date(starts.dropna(subset="month"), ends.dropna(subset="month"), as_of), digest(by_month)


def parsed(found: pd.DataFrame, column: str, other: pd.DataFrame, loaded: Loaded) -> pd.DataFrame:
    dates = parse_dates(found["text"], loaded.settings, column=column, hints=other["text"])
    return found.assign(
        month=dates["month"].to_numpy(float, na_value=np.nan),
        bare=dates["precision"].isin(["year"]).to_numpy(),
        unreadable=dates["reason"].notna().to_numpy(),
    )


def put_weights(engine: Engine, loaded: Loaded) -> None:
    texts = distinct(engine, "weight")["text"]
    weights = parse_numbers(texts, loaded.settings, "weight")
    usable = weights.between(0, MAX_WEIGHT)
    units = (weights[usable] * WEIGHT_UNIT).round().to_numpy(np.int64)
    engine.put("weights", pa.table({"text": pa.array(texts[usable], pa.string()), "units": units}))
