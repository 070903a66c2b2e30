"""The map, which the pages show as a picture and the explorer makes zoomable."""

import json
from pathlib import Path

import pandas as pd

from talent_pipeline.report.charts import FONT, WIDTH, Spec, data
from talent_pipeline.report.page import Chart

FOLDER = Path(__file__).parent
KEY = (
    "Arrows point the way that people moved. A circle's area is the region's moves in and out; blue gained, and "
    "orange lost. Outlines: Natural Earth, US Census Bureau."
)


def load(name: str) -> Spec:
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


def map_spec(places: pd.DataFrame, /, **rows: pd.DataFrame) -> Spec:
    """Vega, with `rows` as the data of those names. It shows US states if most of the `places` lie among them."""
    spec = {**load("web/map.vg.json"), "config": {"text": {"font": FONT}}}
    given = {name: data(frame) for name, frame in rows.items()}
    given["countries"] = {"values": load("outlines/countries-110m.json")}
    if (places["longitude"].between(-125, -66) & places["latitude"].between(24, 50)).mean() > 0.5:
        given["states"] = {"values": load("outlines/states.json")}
    return {**spec, "data": [{**table, **given.get(table["name"], {})} for table in spec["data"]]}


def picture_map(title: str, places: pd.DataFrame, flows: pd.DataFrame, note: str, least_degrees: float = 4) -> Chart:
    """`places` has label, latitude, longitude, net_gain, `framed`, and size or reach_km, the largest first.

    `flows` has flow and both ends: latitude, longitude, latitude2, longitude2.
    """
    spec = map_spec(places, flows=flows, places=places.assign(order=range(len(places))))
    next(signal for signal in spec["signals"] if signal["name"] == "least_degrees")["value"] = least_degrees
    return Chart(title, {**spec, "width": WIDTH, "height": 280}, note, {**spec, "width": 940, "height": 470})
